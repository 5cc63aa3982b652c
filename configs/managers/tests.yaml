# millrace test configs/managers/tests.yaml

flow: flume.conf
tests:
  - name: developers are left out
    in:
      - 1,ana,porto,manager
      - 2,bruno,lisbon,developer
    out:
      - body: 1,ana,porto,manager
        channels: [c1]
    dropped:
      - 2,bruno,lisbon,developer
