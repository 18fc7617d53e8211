from eigendecay.cli import main

main()
