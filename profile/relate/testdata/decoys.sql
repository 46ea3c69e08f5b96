-- Every small number here lies within some table's serial key. None refers to it.
CREATE MACRO h(i, salt, n) AS (1 + hash(i * 1000 + salt) % n)::BIGINT;
CREATE TABLE users AS SELECT i AS id, h(i, 1, 70) + 17 AS age, i + 3 AS legacy_user_id, h(i, 2, 40) AS orders, h(i, 3, 40) AS num_orders FROM range(1, 1001) t(i);
CREATE TABLE orders AS SELECT i AS id, h(i, 4, 50) AS quantity, h(i, 5, 5) AS rating, h(i, 6, 900) AS external_user_id, h(i, 7, 20) AS store_id FROM range(1, 801) t(i);
CREATE TABLE ratings AS SELECT i AS id, h(i, 8, 5) AS stars, h(i, 9, 12) AS month, h(i, 10, 30) AS user_count FROM range(1, 601) t(i);
CREATE TABLE pages AS SELECT i AS id, h(i, 11, 9) AS depth, h(i, 12, 7) AS border_id FROM range(1, 501) t(i);
CREATE TABLE notes AS SELECT i AS id, h(i, 13, 30) AS page_number, h(i, 14, 100) AS manager_count FROM range(1, 401) t(i);
CREATE TABLE tickets AS SELECT i AS ticket_id, h(i, 15, 3) AS priority FROM range(1, 701) t(i);
CREATE TABLE parking_tickets AS SELECT i AS ticket_id, h(i, 16, 80) AS fine FROM range(1, 601) t(i);
CREATE TABLE logs AS SELECT i AS seq, i AS row_id, 900 + h(i, 17, 400) AS user_id FROM range(1, 301) t(i);
CREATE TABLE readings AS SELECT i AS row_id, 'A' || (100000 + i) AS meter_code FROM range(1, 501) t(i);
CREATE TABLE imports AS SELECT i AS row_id, 'A' || (100000 + i) AS batch_code, 'A' || (100000 + h(i, 18, 9)) AS job_code FROM range(1, 451) t(i);
CREATE TABLE web_pages AS SELECT i AS web_page_sk, 'A' || (100000 + h(i, 19, 9)) AS web_page_id FROM range(1, 31) t(i);
CREATE TABLE catalog_pages AS SELECT 'A' || (100000 + i) AS catalog_page_id, 1 AS shown FROM range(1, 301) t(i);
