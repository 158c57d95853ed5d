from sayso_cli.main import main

main()
