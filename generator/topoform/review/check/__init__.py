"""`topoform check`: whether the pods of any manifest can be placed.

`manifests` reads the objects, and `kinds` says which pods each one makes. `binding` turns those into the groups of
`placement`, on the nodes of `cluster` and through the queues of `queues`. `judge` gives the verdicts, and `hints` looks
for a change that would fit.
"""
