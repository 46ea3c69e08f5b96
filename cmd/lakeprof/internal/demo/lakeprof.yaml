# The demo's configuration. Run "lakeprof scan" in this folder to use it.
sources:
  shop:
    url: ./lake

audit:
  expectations:
    - table: sales.orders
      min_rows: 1000
      columns:
        order_id: {not_null: true, unique: true}
        status: {accepted_values: [placed, shipped, delivered, returned]}
        total: {min: 0}
    - table: sales.customers
      columns:
        customer_id: {unique: true}
