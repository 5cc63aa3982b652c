# From the top of the checkout: millrace test configs/orders/tests.yaml

flow: flume.conf
tests:
  - name: an order is split into its items
    in:
      - '{"id":1,"placed":"2024-05-17T10:15:30Z","customer":{"email":"joão@example.br","country":"BR"},
          "items":[{"sku":"café","quantity":2},{"sku":"cup","quantity":1}]}'
    out:
      - body: {json: {order: 1, domain: example.br, sku: café, quantity: 2}}
        headers: {country: BR, region: americas, timestamp: 1715940930000}
        channels: [c1]
      - body: {json: {sku: cup, quantity: 1}, ignore: [order, domain]}

  - name: an order without items leaves nothing
    from: items
    in: '{"id":2,"customer":{"email":"bo@example.no"},"items":[]}'
    out: []

  - name: bad orders are kept as dead letters
    in:
      - '{"id":3,"placed":"2024-05'
      - '{"id":4,"placed":"2024-05-18T09:12:00Z","customer":{"email":"bo@example.no","country":"NO"},
          "items":[{"sku":"pot","quantity":0}]}'
    failed:
      - at: fields
        reason: {contains: invalid JSON}
      - at: items
        reason: {contains: order 4 has no quantity for pot}
