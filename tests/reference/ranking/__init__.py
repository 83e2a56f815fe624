"""The slow twin of csrc/search. It scores every row with numpy, and then picks the best."""
