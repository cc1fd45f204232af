"""Compiler options for loops over the scalar formulas."""

# None of these changes a result. GCC keeps float comparisons as branches unless
# it is told that they cannot trap.
VECTORIZE = [
    "-O3",
    "-ffp-contract=off",
    "-fno-trapping-math",
    "-fno-math-errno",
]
