"""User profiles: the buffer of chats, flushing it into entries and events, and the service."""
