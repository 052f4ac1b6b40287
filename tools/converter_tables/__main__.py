from tools.converter_tables.asking import main

main()
