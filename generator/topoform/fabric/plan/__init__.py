"""The differences between a cabling plan and the cables that are there.

`compare` calls the rest in this order:

1. `matching` strikes out the cables that are as planned, in whatever `spelling`.
2. `moves` pairs what is left by the ends that they share: those cables are miswired.
3. `leftovers` explains the rest: planned cables are missing, and real ones unplanned if the plan covers their place.

`overruled` then tells which findings of the health checks the plan knows better.
"""
