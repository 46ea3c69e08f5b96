-- Keys that are texts and UUIDs, some under names that say nothing.
CREATE MACRO h(i, salt, n) AS (1 + hash(i * 1000 + salt) % n)::BIGINT;
CREATE MACRO u(kind, i) AS md5(kind || i)::UUID;
CREATE TABLE tenants AS SELECT u('t', i) AS id, 't' || i AS name FROM range(1, 31) t(i);
CREATE TABLE devices AS SELECT u('d', i) AS id, u('t', h(i, 1, 30))::VARCHAR AS tenant_id, u('x', i) AS trace_id FROM range(1, 201) t(i);
CREATE TABLE events AS SELECT u('e', i) AS event_uuid, u('d', h(i, 2, 200)) AS origin, u('s', h(i, 3, 150)) AS session_id FROM range(1, 1501) t(i);
CREATE TABLE countries AS SELECT chr((64 + i)::INT) || 'X' AS code, 'Land ' || i AS name FROM range(1, 21) t(i);
CREATE TABLE products AS SELECT 'SKU-' || (1000 + i) AS sku, chr((64 + h(i, 4, 20))::INT) || 'X' AS origin_country, 'p' || i AS name FROM range(1, 121) t(i);
CREATE TABLE subscribers AS SELECT 'm' || i || '@example.com' AS email, chr((64 + h(i, 5, 20))::INT) || 'X' AS country_code FROM range(1, 151) t(i);
CREATE TABLE sales AS SELECT 'SKU-' || (1000 + h(i, 6, 120)) AS product_sku, 'm' || h(i, 7, 150) || '@example.com' AS email, 'n' || h(i, 8, 9) AS name FROM range(800) t(i);
