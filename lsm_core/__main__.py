from lsm_core.cli import main

main()
