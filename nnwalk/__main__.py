from nnwalk.cli.main import main

main()
