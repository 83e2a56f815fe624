"""Refuses YAML that would cost far more than its size, before anything is built from it."""

import yaml

# Parsing costs the depth for each token, and libyaml's composer recurses on the C stack.
_DEEPEST = 500
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def check_yaml(text: str, most_aliases: int) -> None:
    """Raises ValueError or YAMLError. A few lines of aliases can stand for gigabytes."""
    depth = aliases = 0
    for event in yaml.parse(text, _PARSER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _DEEPEST:
            raise ValueError(f"it is nested more than {_DEEPEST} levels deep")
        if aliases > most_aliases:
            used = f"more than {most_aliases} aliases" if most_aliases else "an alias"
            raise ValueError(f"it uses {used} (*name); write the value out")
