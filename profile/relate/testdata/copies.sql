CREATE MACRO h(i, salt, n) AS (1 + hash(i * 1000 + salt) % n)::BIGINT;
CREATE TABLE orders AS SELECT i AS order_id, h(i, 1, 500) AS amount, DATE '2024-01-01' + h(i, 2, 90)::INT AS day, CASE WHEN i % 3 > 0 THEN 'n' || i % 7 END AS kind FROM range(1, 1001) t(i);
CREATE TABLE orders_backup AS SELECT * REPLACE (CASE WHEN order_id % 100 = 0 THEN amount % 500 + 1 ELSE amount END AS amount) FROM orders WHERE order_id <= 900;
CREATE TABLE purchases AS SELECT order_id::INT AS nr, amount AS paid, day AS bought, kind AS sort FROM orders;
CREATE TABLE stg_orders AS SELECT *, TIMESTAMP '2024-05-01' AS loaded_at FROM orders WHERE order_id > 20;
-- The same columns and ranges, but other rows.
CREATE TABLE returns AS SELECT i AS order_id, h(i, 3, 500) AS amount, DATE '2024-01-01' + h(i, 4, 90)::INT AS day, CASE WHEN i % 4 > 0 THEN 'n' || i % 7 END AS kind FROM range(1, 951) t(i);
CREATE TABLE lines AS SELECT 1 + i // 3 AS order_id, 1 + i % 3 AS line_no FROM range(3000) t(i);
