from compare.cli.main import console

console()
