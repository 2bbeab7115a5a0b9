# Written by Topoform. Change inventory/, not this file.
configFiles:
  topology.yaml: |
    # Written by Topoform. Change inventory/, not this file.
    - topology: default
      cluster_default: true
      block:
        block_sizes: [18, 36, 72]
        blocks:
          - {block: cb-8d509107c1bdf95ab}
          - {block: cb-b3ad7caba3265251a}
          - {block: pad1.cb-b3ad7caba3265251a}
          - {block: pad2.cb-b3ad7caba3265251a}
          - {block: cb-2ebc8629b31b970f6}
          - {block: cb-ff74757a683d0e9b1}
          - {block: cb-17f970176f0e5e4fc}
          - {block: cb-6fa67bf7171db4b98}
    - topology: unplaced
      cluster_default: false
      tree:
        switches:
          - {switch: unplaced}
controller:
  inplaceReconfigure: true
