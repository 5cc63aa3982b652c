# From the top of the checkout: millrace test configs/xml/tests.yaml

flow: flume.conf
ignoreHeaders: [timestamp]
tests:
  - name: XML becomes CSV
    in:
      - body: {file: samples/meters.xml}
        headers: {basename: meters.xml}
    out:
      - body: |-
          2024-04-12,m1,Mill & Forge,12.5
          2024-04-12,m2,"Café ""Central"", Porto",3
          2024-04-12,m3,Weir <north>,
        headers: {basename: meters.xml, kind: xml}
        channels: [xml]

  - name: other files pass as they are, with the time
    in:
      - body: {file: samples/notes.txt}
        headers: {basename: notes.txt}
    out:
      - body: {file: samples/notes.txt}
        headers: {basename: notes.txt, kind: regular, timestamp: {matches: '\d{13}'}}
        channels: [regular]
