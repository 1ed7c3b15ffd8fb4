-- SPDX-License-Identifier: GPL-2.0
CREATE TABLE t(id INTEGER PRIMARY KEY, k INTEGER, name TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)
INSERT INTO t SELECT i, i * 7919 % 3001, printf('name-%x', i * 2654435761 % 99991) FROM n;
CREATE INDEX by_k ON t(k);
UPDATE t SET name = upper(name) WHERE k % 3 = 0;
SELECT count(*), sum(pairs) FROM (
	SELECT a.name, count(*) AS pairs FROM t a JOIN t b ON a.k = b.k
	WHERE a.name LIKE '%a%1%' GROUP BY a.name ORDER BY pairs);
DROP TABLE t;
