from topoform.cli import main

main()
