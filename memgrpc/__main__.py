from memgrpc.cli import main

main()
