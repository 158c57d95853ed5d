openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders:
    get:
      summary: List orders
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [open, held]}}
      responses:
        200:
          description: The orders
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
    post:
      summary: Create an order
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                count: {type: integer}
                extra: {type: object}
      responses:
        201:
          description: The new order
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      summary: Get an order
      responses:
        200:
          description: The order
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
    patch:
      summary: Update an order
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                state: {type: string, enum: [open, held]}
      responses: {200: {description: Updated}}
    delete:
      summary: Delete an order
      responses: {204: {description: Deleted}}
  /shelves/{shelf}:
    delete:
      summary: Delete a shelf
      parameters:
        - {name: shelf, in: path, required: true, schema: {type: string}}
      responses: {204: {description: Deleted}}
components:
  schemas:
    Order:
      type: object
      properties:
        id: {type: integer}
        name: {type: string}
        state: {type: string, enum: [open, held]}
