import click

UPKEEP_COMMANDS: list[click.Command] = []
