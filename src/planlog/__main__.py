from planlog._frontends.cli import main

main()
