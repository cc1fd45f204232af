"""One module for each suite, with `add_arguments(parser)` and `run(args)`.

The first line of its docstring is its entry in `bench/run --help`. `args.scratch` is an empty
folder that is removed afterwards.
"""
