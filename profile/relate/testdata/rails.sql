-- Plurals, id, and roles in place of names. h gives scattered numbers from 1 to n.
CREATE MACRO h(i, salt, n) AS (1 + hash(i * 1000 + salt) % n)::BIGINT;
CREATE TABLE users AS SELECT i AS id, 'u' || i || '@example.com' AS email, h(i, 1, 60) + 17 AS age, h(i, 2, 12) AS company_id FROM range(1, 301) t(i);
CREATE TABLE companies AS SELECT i AS id, 'Firm ' || i AS name, h(i, 3, 200) AS users FROM range(1, 13) t(i);
CREATE TABLE categories AS SELECT i AS id, CASE WHEN i > 5 THEN h(i, 4, 5) END AS parent_id, 'c' || i AS name FROM range(1, 41) t(i);
CREATE TABLE addresses AS SELECT i AS id, h(i, 5, 300) AS user_id, h(i, 6, 99) AS street_number FROM range(1, 401) t(i);
CREATE TABLE posts AS SELECT i AS id, h(i, 7, 300) AS author_id, h(i, 8, 40) AS category_id, h(i, 9, 4) AS created_by, h(i, 10, 30) AS comments_count FROM range(1, 901) t(i);
CREATE TABLE comments AS SELECT i AS id, h(i, 11, 900) AS post_id, CASE WHEN i % 50 = 0 THEN 9000 + i WHEN i % 7 > 0 THEN h(i, 12, 300) END AS user_id FROM range(1, 2001) t(i);
CREATE TABLE orders AS SELECT i AS id, h(i, 13, 300) AS user_id, h(i, 14, 400) AS billing_address_id, h(i, 15, 4) AS status_id FROM range(1, 701) t(i);
CREATE TABLE statuses AS SELECT i AS id, 's' || i AS label FROM range(1, 6) t(i);
CREATE TABLE people AS SELECT i AS id, CASE WHEN i > 1 THEN h(i, 16, 6) END AS manager_id FROM range(1, 51) t(i);
CREATE TABLE badges AS SELECT i AS id, h(i, 17, 50) AS person_id FROM range(1, 81) t(i);
CREATE TABLE user_profiles AS SELECT i AS user_id, 'bio' AS bio FROM range(1, 251) t(i);
CREATE TABLE categories_posts AS SELECT 1 + i % 40 AS category_id, 1 + i // 2 AS post_id FROM range(1600) t(i);
