openapi: 3.1.0
info:
  title: Bursar
  version: "1"
  description: >-
    For other servers, not for players. reference/requests.md leads to the rules of each op.
    Later releases add result fields and error codes.
servers:
  - url: http://127.0.0.1:8080
security:
  - token: []

paths:
  /v1/accounts/{account}/grant:
    post:
      operationId: grant
      summary: Add assets, and make items
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - {type: object, properties: {payment: {$ref: '#/components/schemas/Payment'}}}
                - anyOf:
                    - {type: object, required: [assets], properties: {assets: {$ref: '#/components/schemas/Amounts'}, new_items: {$ref: '#/components/schemas/NewItems'}}}
                    - {type: object, required: [new_items], properties: {assets: {$ref: '#/components/schemas/Amounts'}, new_items: {$ref: '#/components/schemas/NewItems'}}}
      responses: &write_responses
        '200': {$ref: '#/components/responses/Written'}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/Conflict'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '431': {$ref: '#/components/responses/TooLarge'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/Unknown'}
  /v1/accounts/{account}/spend:
    post:
      operationId: spend
      summary: Remove assets and items, all or none
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - {$ref: '#/components/schemas/Goods'}
      responses: *write_responses
  /v1/accounts/{account}/purchase:
    post:
      operationId: purchase
      summary: Buy an offer at the catalog's price
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [offer]
                  properties:
                    offer: {$ref: '#/components/schemas/Id'}
                    quantity: {type: integer, format: int64, minimum: 1, default: 1}
                    expected_price: {$ref: '#/components/schemas/Amounts'}
                    items: {$ref: '#/components/schemas/ItemRefs'}
      responses: *write_responses
  /v1/accounts/{account}/reward:
    post:
      operationId: reward
      summary: Grant a reward once for each source, or once a period
      parameters: [{$ref: '#/components/parameters/account'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [reward]
                  properties:
                    reward: {$ref: '#/components/schemas/Id'}
                    source: {$ref: '#/components/schemas/Id'}
                    quantity: {type: integer, format: int64, minimum: 1, default: 1}
                    payment: {$ref: '#/components/schemas/Payment'}
      responses: *write_responses
  /v1/accounts/{account}/refund:
    post:
      operationId: refund
      summary: Reverse a transaction, or some of its units, once
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [of]
                  properties:
                    of: {type: string}
                    partial: {type: boolean}
                    debt: {type: boolean, description: In place of partial.}
                    quantity: {type: integer, format: int64, minimum: 1, description: 'Without it, all that still stand.'}
                    restore: {type: boolean}
      responses: *write_responses
  /v1/accounts/{account}/adjust:
    post:
      operationId: adjust
      summary: Correct balances
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [changes, reason]
                  properties:
                    changes: {$ref: '#/components/schemas/Amounts'}
                    plan: {$ref: '#/components/schemas/Plan'}
                    operator: {$ref: '#/components/schemas/Id'}
                    reason: {type: string}
      responses: *write_responses
  /v1/accounts/{account}/transfer:
    post:
      operationId: transfer
      summary: Give or trade, all moves or none
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [moves]
                  properties:
                    moves: {type: array, minItems: 1, maxItems: 16, items: {$ref: '#/components/schemas/Move'}}
      responses: *write_responses
  /v1/accounts/{account}/freeze:
    post:
      operationId: freeze
      summary: Bar spending, purchases, transfers, edits, holds and captures
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [reason]
                  properties:
                    all: {type: boolean, description: Also bar grants and rewards.}
                    operator: {$ref: '#/components/schemas/Id'}
                    reason: {type: string}
      responses: *write_responses
  /v1/accounts/{account}/unfreeze:
    post:
      operationId: unfreeze
      summary: Lift a freeze
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [reason]
                  properties:
                    operator: {$ref: '#/components/schemas/Id'}
                    reason: {type: string}
      responses: *write_responses
  /v1/accounts/{account}/edit:
    post:
      operationId: edit
      summary: Change an item's data or binding
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [item]
                  properties:
                    item: {type: string}
                    revision: {type: integer, format: int64, minimum: 1}
                    data: {$ref: '#/components/schemas/Data'}
                    bound: {type: boolean}
      responses: *write_responses
  /v1/accounts/{account}/hold:
    post:
      operationId: hold
      summary: Set assets and items aside
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - {$ref: '#/components/schemas/Goods'}
                - type: object
                  properties:
                    lasts: {$ref: '#/components/schemas/Duration'}
                    until: {type: string, format: date-time}
                    to: {$ref: '#/components/schemas/Id'}
      responses: *write_responses
  /v1/accounts/{account}/capture:
    post:
      operationId: capture
      summary: End the account's hold, and give its goods to another account or spend them
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [of]
                  properties:
                    of: {type: string}
                    to: {$ref: '#/components/schemas/Id'}
                    spend: {type: boolean, description: 'In place of to: destroys the goods. One of the two is required.'}
                    assets: {$ref: '#/components/schemas/Amounts'}
      responses: *write_responses
  /v1/accounts/{account}/release:
    post:
      operationId: release
      summary: End the account's hold, and return its goods
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [of]
                  properties:
                    of: {type: string}
      responses: *write_responses
  /v1/accounts/{account}/merge:
    post:
      operationId: merge
      summary: Give all that the account has to another, and close it for good
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [into]
                  properties:
                    into: {$ref: '#/components/schemas/Id'}
      responses: *write_responses
  /v1/accounts/{account}/reset:
    post:
      operationId: reset
      summary: Clear one count, claim or regeneration time, or refill a box
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  description: It takes exactly one of offer, reward, counter, regen and table.
                  required: [reason]
                  properties:
                    offer: {$ref: '#/components/schemas/Id'}
                    reward: {$ref: '#/components/schemas/Id'}
                    counter: {$ref: '#/components/schemas/Id'}
                    regen: {$ref: '#/components/schemas/Id'}
                    table: {$ref: '#/components/schemas/Id'}
                    operator: {$ref: '#/components/schemas/Id'}
                    reason: {type: string}
      responses: *write_responses
  /v1/accounts/{account}/batch:
    post:
      operationId: batch
      summary: Several writes in order, all or none
      parameters: [{$ref: '#/components/parameters/account'}, {$ref: '#/components/parameters/key'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - type: object
                  required: [steps]
                  properties:
                    steps: {type: array, minItems: 1, maxItems: 128, items: {$ref: '#/components/schemas/Step'}}
      responses: *write_responses
  /v1/accounts/{account}/balance:
    get:
      operationId: balance
      summary: Every non-zero holding
      parameters:
        - {$ref: '#/components/parameters/account'}
        - {name: cached, in: query, schema: {type: boolean}}
        - {name: only, in: query, description: Assets or pools., schema: {type: array, maxItems: 64, items: {type: string}}}
      responses:
        '200': {description: The result., content: {application/json: {schema: {$ref: '#/components/schemas/Balance'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/accounts/{account}/history:
    get:
      operationId: history
      summary: Transactions, newest first. A filtered page may be short, and still have a next
      parameters:
        - {$ref: '#/components/parameters/account'}
        - {$ref: '#/components/parameters/limit'}
        - {name: before, in: query, schema: {type: integer, format: int64}}
        - {name: include_refused, in: query, schema: {type: boolean}}
        - {name: include_due, in: query, description: Also what time has done since the last write., schema: {type: boolean}}
        - {name: by_staff, in: query, description: The last eight writes of staff. It takes no other field., schema: {type: boolean}}
        - {name: asset, in: query, description: An asset or a pool., schema: {type: string}}
        - {name: ops, in: query, schema: {type: array, items: {type: string}}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - {name: until, in: query, description: The first moment left out., schema: {type: string, format: date-time}}
        - {name: after_version, in: query, schema: {type: integer, format: int64, minimum: 0}}
      responses:
        '200': {description: The result., content: {application/json: {schema: {$ref: '#/components/schemas/History'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/accounts/{account}/lookup:
    get:
      operationId: lookup
      summary: A transaction by key, by id, or by reward and source
      parameters:
        - {$ref: '#/components/parameters/account'}
        - {name: key, in: query, schema: {type: string}}
        - {name: transaction, in: query, schema: {type: string}}
        - {name: reward, in: query, schema: {type: string}}
        - {name: source, in: query, schema: {type: string}}
      responses:
        '200': {description: The result., content: {application/json: {schema: {$ref: '#/components/schemas/Lookup'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/accounts/{account}/shop:
    get:
      operationId: shop
      summary: The offers, and the rewards with a period or a list price, that are on sale to the account
      parameters:
        - {$ref: '#/components/parameters/account'}
        - {name: tag, in: query, schema: {type: string}}
        - {name: limit, in: query, description: Without it there is one page., schema: {type: integer, minimum: 1, maximum: 500}}
        - {$ref: '#/components/parameters/after'}
        - {name: locked, in: query, description: Also those that the account isn't eligible for., schema: {type: boolean}}
      responses:
        '200': {description: The result., content: {application/json: {schema: {$ref: '#/components/schemas/Shop'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/accounts/{account}/odds:
    get:
      operationId: odds
      summary: Each entry's chance on the account's next draw
      parameters:
        - {$ref: '#/components/parameters/account'}
        - {name: table, in: query, required: true, schema: {type: string}}
      responses:
        '200': {description: The result., content: {application/json: {schema: {$ref: '#/components/schemas/Odds'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/accounts/{account}/items:
    get:
      operationId: items
      summary: The account's items
      parameters:
        - {$ref: '#/components/parameters/account'}
        - {name: asset, in: query, schema: {type: string}}
        - {name: newest_first, in: query, schema: {type: boolean}}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/after'}
      responses:
        '200': {description: The result., content: {application/json: {schema: {$ref: '#/components/schemas/ItemPage'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/accounts/{account}/holds:
    get:
      operationId: holds
      summary: The open holds that the account made or is named in
      parameters:
        - {$ref: '#/components/parameters/account'}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/after'}
      responses:
        '200': {description: The result., content: {application/json: {schema: {$ref: '#/components/schemas/HoldPage'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/lookup:
    get:
      operationId: lookupSource
      summary: Who claimed an exclusive source, or an item with its owner and trail
      description: Only an item's trail has pages.
      parameters:
        - {name: source, in: query, schema: {type: string}}
        - {name: receipt, in: query, description: 'With a source: also its receipt, owner and trail.', schema: {type: boolean}}
        - {name: item, in: query, schema: {type: string}}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/after'}
      responses:
        '200': {description: The result., content: {application/json: {schema: {$ref: '#/components/schemas/Lookup'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/catalog:
    get:
      operationId: catalog
      summary: The catalog that is in effect
      responses:
        '200': {description: It has the fields of its file., content: {application/json: {schema: {$ref: '#/components/schemas/Catalog'}}}}
        '401': {$ref: '#/components/responses/BadToken'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /v1/chargeback:
    post:
      operationId: chargeback
      summary: Make the books agree with how much of a receipt the store has refunded in all
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: '#/components/schemas/Write'}
                - {$ref: '#/components/schemas/Notice'}
      responses:
        '200': {description: The books agree., content: {application/json: {schema: {$ref: '#/components/schemas/Written'}}}}
        '400': {$ref: '#/components/responses/Invalid'}
        '401': {$ref: '#/components/responses/BadToken'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '431': {$ref: '#/components/responses/TooLarge'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/Unknown'}
  /healthz:
    get:
      operationId: health
      summary: Whether the process is up. It doesn't ask the database.
      security: []
      responses:
        '200': {description: It is., content: {application/json: {schema: {$ref: '#/components/schemas/Ok'}}}}
  /readyz:
    get:
      operationId: ready
      summary: Whether the engine could commit, and isn't stopping
      security: []
      responses:
        '200': {description: It could., content: {application/json: {schema: {$ref: '#/components/schemas/Ok'}}}}
        '503': {$ref: '#/components/responses/Unavailable'}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: 'With a named token, its name takes the place of any operator. With any other, an adjust, a freeze, an unfreeze and a reset need one.'}
  parameters:
    account: {name: account, in: path, required: true, schema: {type: string}}
    key: {name: Idempotency-Key, in: header, required: true, description: Taken byte for byte. A dry run takes any unused key or none., schema: {type: string, maxLength: 128}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
    after: {name: after, in: query, description: The next of the previous page., schema: {type: integer, format: int64}}
  responses:
    Written:
      description: Committed.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Written'}
    Invalid:
      description: Fix the request.
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Failure'}, {type: object, properties: {status: {const: invalid}}}]}
    BadToken:
      description: The token is missing or wrong.
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Failure'}, {type: object, properties: {status: {const: invalid}}}]}
    Forbidden:
      description: The call is outside a named token's rights, or past its budget. Nothing was stored.
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Failure'}, {type: object, properties: {status: {const: invalid}, error: {const: forbidden}}}]}
    Conflict:
      description: The key was used for a different request.
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Failure'}, {type: object, properties: {status: {const: conflict}}}]}
    TooLarge:
      description: The body is past 64 KiB, or the headers past 8 KiB.
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Failure'}, {type: object, properties: {status: {const: invalid}}}]}
    Refused:
      description: The rules said no, and nothing changed.
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Failure'}, {type: object, properties: {status: {const: refused}, details: {$ref: '#/components/schemas/Details'}}, required: [details]}]}
    Unavailable:
      description: This attempt changed nothing. Send the same request again.
      headers: {Retry-After: {schema: {type: integer}}}
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Failure'}, {type: object, properties: {status: {const: unavailable}}}]}
    Unknown:
      description: The commit is in doubt. Send the same request again.
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Failure'}, {type: object, properties: {status: {const: unknown}}}]}
  schemas:
    Id:
      type: [string, integer]
    Amounts:
      type: object
      additionalProperties: {type: integer, format: int64}
    OptionalAmounts:
      description: Null is the same as none, and an empty object is not.
      type: [object, 'null']
      additionalProperties: {type: integer, format: int64}
    Duration: {type: string, pattern: '^[0-9]+[smhd]$', description: From 1s to 3650d.}
    Data: {type: string, description: At most 4 KiB.}
    NewItems: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/NewItem'}}
    NewItem:
      type: object
      required: [asset]
      properties:
        asset: {$ref: '#/components/schemas/Id'}
        data: {$ref: '#/components/schemas/Data'}
        bound: {type: boolean}
        lasts: {type: string, description: 'A duration such as 7d, or ever. It stands in for that of the asset.'}
    Payment:
      type: object
      description: The request's total, for its one paid asset or for a reward with a list price.
      required: [currency, amount, store]
      properties:
        currency: {type: string, description: At most 16 bytes.}
        amount: {type: integer, format: int64, minimum: 0, description: In the currency's smallest unit.}
        store: {$ref: '#/components/schemas/Id'}
    ItemRefs: {type: array, maxItems: 64, items: {$ref: '#/components/schemas/ItemRef'}}
    ItemRef:
      type: object
      required: [id]
      properties:
        id: {type: string}
        revision: {type: integer, format: int64, minimum: 1}
    Move:
      type: object
      required: [from, to]
      properties:
        from: {$ref: '#/components/schemas/Id'}
        to: {$ref: '#/components/schemas/Id'}
        assets: {$ref: '#/components/schemas/Amounts'}
        items: {$ref: '#/components/schemas/ItemRefs'}
    Goods:
      anyOf:
        - {type: object, required: [assets], properties: {assets: {$ref: '#/components/schemas/Amounts'}, items: {$ref: '#/components/schemas/ItemRefs'}}}
        - {type: object, required: [items], properties: {assets: {$ref: '#/components/schemas/Amounts'}, items: {$ref: '#/components/schemas/ItemRefs'}}}
    Item:
      type: object
      required: [id, asset, revision, data, bound]
      properties:
        id: {type: string}
        asset: {type: string}
        revision: {type: integer, format: int64, minimum: 1}
        data: {$ref: '#/components/schemas/Data'}
        bound: {type: boolean}
        change: {type: integer, minimum: -1, maximum: 1, description: Only in a write's result.}
        until: {type: string, format: date-time, description: When a rental lapses.}
    Write:
      type: object
      properties:
        reason: {type: string, description: At most 256 bytes.}
        metadata: {type: object, maxProperties: 16, additionalProperties: {type: string}}
        expected_version: {type: integer, format: int64, minimum: 0}
        operator: {$ref: '#/components/schemas/Id'}
        force: {type: boolean, description: It needs operator and reason.}
        dry_run: {type: boolean, description: 'Store nothing, and give the result that the write would have now. Not for a step.'}
        unless_staff_after: {type: integer, format: int64, minimum: 0, description: 'Refuse if staff have written after this version. Not for a batch.'}
    Notice:
      type: object
      description: With neither money nor quantity, all is refunded. A total of 0 is a reversal.
      required: [source, at]
      properties:
        source: {$ref: '#/components/schemas/Id'}
        at: {type: string, format: date-time, description: The store's own time.}
        money: {type: integer, format: int64, minimum: 0, description: In the currency's smallest unit.}
        quantity: {type: integer, format: int64, minimum: 0}
    Receipt:
      type: object
      required: [quantity, goods, money_refunded, goods_refunded]
      properties:
        payment: {$ref: '#/components/schemas/Payment'}
        quantity: {type: integer, format: int64}
        goods: {$ref: '#/components/schemas/Amounts'}
        money_refunded: {type: integer, format: int64}
        goods_refunded: {$ref: '#/components/schemas/Amounts'}
        notice: {$ref: '#/components/schemas/Notice'}
    Step:
      description: A write without a key, with the fields of its op.
      allOf:
        - {$ref: '#/components/schemas/Write'}
        - type: object
          required: [op]
          properties:
            op: {type: string, enum: [grant, spend, purchase, reward, refund, adjust, transfer, freeze, unfreeze, edit, hold, capture, release, reset, check]}
            account: {$ref: '#/components/schemas/Id'}
            assets: {$ref: '#/components/schemas/OptionalAmounts'}
            offer: {$ref: '#/components/schemas/Id'}
            quantity: {type: integer, format: int64, minimum: 1}
            expected_price: {$ref: '#/components/schemas/OptionalAmounts'}
            reward: {$ref: '#/components/schemas/Id'}
            source: {$ref: '#/components/schemas/Id'}
            of: {type: string}
            partial: {type: boolean}
            debt: {type: boolean}
            restore: {type: boolean}
            payment: {$ref: '#/components/schemas/Payment'}
            counter: {$ref: '#/components/schemas/Id'}
            regen: {$ref: '#/components/schemas/Id'}
            table: {$ref: '#/components/schemas/Id'}
            all: {type: boolean}
            changes: {$ref: '#/components/schemas/Amounts'}
            moves: {type: array, minItems: 1, maxItems: 16, items: {$ref: '#/components/schemas/Move'}}
            new_items: {$ref: '#/components/schemas/NewItems'}
            items: {$ref: '#/components/schemas/ItemRefs'}
            item: {type: string}
            revision: {type: integer, format: int64, minimum: 1}
            data: {$ref: '#/components/schemas/Data'}
            bound: {type: boolean}
            lasts: {$ref: '#/components/schemas/Duration'}
            until: {type: string, format: date-time}
            to: {$ref: '#/components/schemas/Id'}
            spend: {type: boolean}
            plan: {$ref: '#/components/schemas/Plan'}
    Plan: {type: object, additionalProperties: true, description: As bursar trace --plan wrote it.}
    Ok:
      type: object
      required: [status]
      properties:
        status: {const: ok}
    Written:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          description: Unless it is archived, it has version, time, catalog_version, changes and balances.
          required: [op, replayed]
          if: {required: [archived]}
          else: {required: [version, time, catalog_version, changes, balances]}
          properties:
            archived: {$ref: '#/components/schemas/Archived'}
            op: {type: string, description: 'A history also has initial, regen and expire, which only time writes, and move_in and move_out, which import and export write.'}
            account: {type: string, description: Only a chargeback of a source that nobody has lacks it.}
            key: {type: string}
            transaction: {type: string, description: 'Only a dry run, an archived replay and a chargeback that stored nothing lack it.'}
            dry_run: {type: boolean}
            version: {type: integer, format: int64}
            time: {type: string, format: date-time}
            catalog_version: {type: integer, format: int64}
            replayed: {type: boolean}
            changes: {$ref: '#/components/schemas/Amounts'}
            balances: {$ref: '#/components/schemas/Amounts'}
            items: {type: array, items: {$ref: '#/components/schemas/Item'}}
            discarded: {$ref: '#/components/schemas/Amounts'}
            converted: {$ref: '#/components/schemas/Amounts'}
            draws: {type: array, items: {$ref: '#/components/schemas/Draw'}}
            shortfall: {$ref: '#/components/schemas/Amounts'}
            shortfall_by_account: {type: object, additionalProperties: {$ref: '#/components/schemas/Amounts'}}
            owed: {$ref: '#/components/schemas/Amounts'}
            repaid: {$ref: '#/components/schemas/Amounts'}
            quantity_left: {type: integer, format: int64}
            set_aside: {$ref: '#/components/schemas/Amounts'}
            lapsed: {$ref: '#/components/schemas/Expiries'}
            early_notice: {$ref: '#/components/schemas/Notice'}
            sides: {type: array, items: {$ref: '#/components/schemas/Written'}}
            refunded_by: {type: array, items: {type: string}}
            batch: {type: string, description: 'For a step, the transaction of its batch.'}
            batch_account: {type: string, description: 'For a step, the account of its batch, if that is another.'}
            steps: {type: array, items: {oneOf: [{$ref: '#/components/schemas/Written'}, {$ref: '#/components/schemas/Checked'}]}}
    Draw:
      type: object
      required: [table, entries, grants, pity]
      properties:
        table: {type: string}
        entries: {type: array, items: {type: string}}
        grants: {$ref: '#/components/schemas/Amounts'}
        pity: {$ref: '#/components/schemas/Amounts'}
    Checked:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          required: [op, account]
          properties:
            op: {const: check}
            account: {type: string}
    Failure:
      type: object
      required: [status, error, message]
      properties:
        status: {type: string}
        error: {type: string}
        message: {type: string}
        details: {$ref: '#/components/schemas/Details'}
        op: {type: string}
        account: {type: string}
        key: {type: string}
        transaction: {type: string}
        version: {type: integer, format: int64}
        time: {type: string, format: date-time}
        catalog_version: {type: integer, format: int64}
        replayed: {type: boolean}
        dry_run: {type: boolean}
        archived: {$ref: '#/components/schemas/Archived'}
        archived_before: {$ref: '#/components/schemas/ArchivedBefore'}
    Archived: {type: boolean, description: 'The first result is archived, or stayed behind when the account moved, and only its status and error are left.'}
    ArchivedBefore: {type: string, format: date-time, description: 'What came before this time may be missing, since it has been archived.'}
    Details:
      type: object
      properties:
        account: {type: string}
        asset: {type: string}
        needed: {type: integer, format: int64}
        held: {type: integer, format: int64}
        max: {type: integer, format: int64}
        left: {type: integer, format: int64}
        resets_at: {type: string, format: date-time}
        version: {type: integer, format: int64}
        price: {$ref: '#/components/schemas/Amounts'}
        transaction: {type: string}
        owner: {type: string}
        into: {type: string, description: 'For account_closed, after a merge: the account that has its goods now.'}
        step: {type: integer, minimum: 0}
        table: {type: string}
        bag: {type: string}
        item: {type: string}
        revision: {type: integer, format: int64}
    Transaction:
      allOf:
        - oneOf: [{$ref: '#/components/schemas/Written'}, {$ref: '#/components/schemas/Failure'}]
        - type: object
          required: [request]
          properties:
            request: {type: object, additionalProperties: true}
    Balance:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          required: [balances, on_hold, debts, next_regen, expiring, version, frozen]
          properties:
            next_regen: {type: object, additionalProperties: {type: string, format: date-time}}
            expiring: {$ref: '#/components/schemas/Expiries'}
            bags: {type: object, additionalProperties: {$ref: '#/components/schemas/Bag'}}
            on_hold: {$ref: '#/components/schemas/Amounts'}
            debts: {$ref: '#/components/schemas/Amounts'}
            balances: {$ref: '#/components/schemas/Amounts'}
            version: {type: integer, format: int64}
            frozen: {type: boolean}
            frozen_all: {type: boolean, description: The freeze also bars grants and rewards.}
            closed: {type: boolean, description: The account has been merged or exported for good.}
            into: {type: string, description: 'After a merge: the account that has its goods now.'}
    Bag:
      type: object
      required: [used, slots]
      properties:
        used: {type: integer, format: int64, description: It may be past slots.}
        slots: {type: integer, format: int64}
    Expiries: {type: object, additionalProperties: {type: array, items: {$ref: '#/components/schemas/Expiry'}}}
    Expiry:
      type: object
      required: [amount, at]
      properties:
        amount: {type: integer, format: int64}
        at: {type: string, format: date-time}
    Odds:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          required: [catalog_version, odds, pity]
          properties:
            catalog_version: {type: integer, format: int64}
            odds: {type: object, additionalProperties: {type: number, minimum: 0, maximum: 1}}
            pity: {$ref: '#/components/schemas/Amounts'}
            left: {$ref: '#/components/schemas/Amounts'}
    History:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          required: [transactions, next]
          properties:
            transactions: {type: array, items: {$ref: '#/components/schemas/Transaction'}}
            archived_before: {$ref: '#/components/schemas/ArchivedBefore'}
            next: {type: [integer, 'null'], format: int64}
    Lookup:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          required: [found]
          properties:
            found: {type: boolean}
            archived: {type: boolean, description: 'The key or the claim exists, and its transaction has been archived or stayed behind in a move.'}
            archived_before: {$ref: '#/components/schemas/ArchivedBefore'}
            result: {$ref: '#/components/schemas/Transaction'}
            item: {$ref: '#/components/schemas/Item'}
            receipt: {$ref: '#/components/schemas/Receipt'}
            owner: {type: [string, 'null']}
            trail: {type: array, items: {$ref: '#/components/schemas/Transaction'}}
            next: {type: [integer, 'null'], format: int64}
    ItemPage:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          required: [items, next]
          properties:
            items: {type: array, items: {$ref: '#/components/schemas/Item'}}
            next: {type: [integer, 'null'], format: int64}
    HoldPage:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          required: [holds, next]
          properties:
            holds: {type: array, items: {$ref: '#/components/schemas/OpenHold'}}
            next: {type: [integer, 'null'], format: int64}
    OpenHold:
      type: object
      required: [transaction, account, to, assets, items, until, reason, metadata]
      properties:
        transaction: {type: string}
        account: {type: string}
        to: {type: [string, 'null']}
        assets: {$ref: '#/components/schemas/Amounts'}
        items: {type: array, items: {$ref: '#/components/schemas/Item'}}
        until: {type: [string, 'null'], format: date-time}
        reason: {type: string}
        metadata: {type: object, additionalProperties: {type: string}}
        lapsed: {$ref: '#/components/schemas/Expiries'}
    Shop:
      allOf:
        - {$ref: '#/components/schemas/Ok'}
        - type: object
          required: [catalog_version, offers, rewards, next]
          properties:
            next: {type: [integer, 'null'], format: int64}
            catalog_version: {type: integer, format: int64}
            offers: {type: object, additionalProperties: {$ref: '#/components/schemas/Offer'}}
            rewards: {type: object, additionalProperties: {$ref: '#/components/schemas/Reward'}}
            asset_names: {type: object, additionalProperties: {type: string}}
    Offer:
      type: object
      required: [price, grants]
      properties:
        price: {$ref: '#/components/schemas/Amounts'}
        grants: {$ref: '#/components/schemas/Amounts'}
        draws: {$ref: '#/components/schemas/Amounts'}
        refills: {type: array, items: {type: string}}
        tags: {type: array, items: {type: string}}
        data: {$ref: '#/components/schemas/Data'}
        name: {type: string}
        locked: {type: boolean}
        requires: {$ref: '#/components/schemas/Amounts'}
        unless: {$ref: '#/components/schemas/Amounts'}
        limit_left: {type: integer, format: int64}
        stock_left: {type: integer, format: int64}
        resets_at: {type: string, format: date-time}
    Reward:
      type: object
      required: [grants, claimed, resets_at]
      properties:
        grants: {$ref: '#/components/schemas/Amounts'}
        draws: {$ref: '#/components/schemas/Amounts'}
        refills: {type: array, items: {type: string}}
        tags: {type: array, items: {type: string}}
        data: {$ref: '#/components/schemas/Data'}
        list_price: {$ref: '#/components/schemas/Amounts'}
        name: {type: string}
        locked: {type: boolean}
        requires: {$ref: '#/components/schemas/Amounts'}
        unless: {$ref: '#/components/schemas/Amounts'}
        claimed: {type: boolean}
        resets_at: {type: [string, 'null'], format: date-time}
    Catalog:
      type: object
      description: Its version is 0 until one has been published. A field that has its default is left out.
      required: [version, calendar, accounts, assets, pools, bags, tables, offers, rewards]
      properties:
        version: {type: integer, format: int64}
        calendar: {type: object, additionalProperties: {type: string}}
        accounts: {type: object, properties: {uncapped: {type: array, items: {type: string}}}}
        assets: {type: object, additionalProperties: {$ref: '#/components/schemas/Terms'}}
        pools: {type: object, additionalProperties: {type: array, items: {type: string}}}
        bags: {type: object, additionalProperties: {type: object, additionalProperties: true}}
        tables: {type: object, additionalProperties: {type: object, additionalProperties: true}}
        offers: {type: object, additionalProperties: {$ref: '#/components/schemas/Terms'}}
        rewards: {type: object, additionalProperties: {$ref: '#/components/schemas/Terms'}}
    Terms:
      type: object
      additionalProperties: true
      properties:
        name: {type: string}
        price: {$ref: '#/components/schemas/Amounts'}
        grants: {$ref: '#/components/schemas/Amounts'}
        draws: {$ref: '#/components/schemas/Amounts'}
        refills: {type: array, items: {type: string}}
        tags: {type: array, items: {type: string}}
        data: {$ref: '#/components/schemas/Data'}
