from topoform.cli import script

script()
