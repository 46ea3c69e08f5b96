-- Camel case, names that lost their case in a metastore, short forms, and layers of a warehouse.
CREATE MACRO h(i, salt, n) AS (1 + hash(i * 1000 + salt) % n)::BIGINT;
CREATE TABLE Employee AS SELECT i AS EmployeeId, CASE WHEN i > 1 THEN h(i, 1, 3) END AS ReportsTo, h(i, 2, 6) * 10 AS DeptNo FROM range(1, 21) t(i);
CREATE TABLE Departments AS SELECT i * 10 AS DeptNo, 'd' || i AS DeptName FROM range(1, 7) t(i);
CREATE TABLE Customer AS SELECT i AS CustomerID, 2 + h(i, 3, 3) AS SupportRepId FROM range(1, 61) t(i);
CREATE TABLE Invoice AS SELECT i AS InvoiceId, h(i, 4, 60) AS CustomerId, h(i, 5, 20) AS Total FROM range(1, 413) t(i);
CREATE TABLE InvoiceLine AS SELECT i AS InvoiceLineId, h(i, 6, 412) AS InvoiceId, h(i, 7, 90) AS ProductKey, h(i, 8, 3) AS Quantity FROM range(1, 2241) t(i);
CREATE TABLE DimProduct AS SELECT i AS ProductKey, h(i, 9, 5) AS MediaTypeID FROM range(1, 91) t(i);
CREATE TABLE mediatypes AS SELECT i AS id, 'm' || i AS name FROM range(1, 6) t(i);
CREATE TABLE shipment AS SELECT i AS shipmentid, h(i, 10, 60) AS billtocustomerid, h(i, 11, 412)::DOUBLE AS invoiceid FROM range(1, 301) t(i);
CREATE TABLE fact_visits AS SELECT h(i, 12, 60) AS cust_id, h(i, 13, 20)::VARCHAR AS id_employee, CASE WHEN i % 2 = 0 THEN -1 ELSE h(i, 14, 90) END AS product_key FROM range(500) t(i);
