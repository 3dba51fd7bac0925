PRAGMA application_id = 1131575148;
PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
CREATE TABLE fingerprints (digest BLOB PRIMARY KEY, pages INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "fingerprints" VALUES(X'F576176E38C6C14053141482',1);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "notes" VALUES('delivered','4');
INSERT INTO "notes" VALUES('identity','{"start URLs": ["https://ferns.example/"], "agent": "fernbot", "crawler to go by": null, "draft": null}');
INSERT INTO "notes" VALUES('warc:{WARC}','1889');
CREATE TABLE records (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    reason TEXT NOT NULL,
    requested INTEGER NOT NULL,
    temporary INTEGER NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "records" VALUES(1,'fetched',1,0,'{"url": "https://ferns.example/", "status": 200, "reason": "fetched", "detail": null, "line": null, "kind": "page", "depth": 0, "found_on": null, "location": null, "content_type": "text/html", "bytes": 175, "truncated": false, "title": "Ferns", "directives": []}');
INSERT INTO "records" VALUES(2,'fetched',1,0,'{"url": "https://ferns.example/2020/01/", "status": 200, "reason": "fetched", "detail": null, "line": null, "kind": "page", "depth": 1, "found_on": "https://ferns.example/", "location": null, "content_type": "text/html", "bytes": 41, "truncated": false, "title": "January", "directives": []}');
INSERT INTO "records" VALUES(3,'disallowed',0,0,'{"url": "https://ferns.example/private", "status": null, "reason": "disallowed", "detail": "robots.txt: line 2, Disallow: /private", "line": 2, "kind": "page", "depth": 1, "found_on": "https://ferns.example/", "location": null, "content_type": null, "bytes": null, "truncated": false, "title": null, "directives": []}');
INSERT INTO "records" VALUES(4,'network',1,1,'{"url": "https://ferns.example/busy", "status": null, "reason": "network", "detail": "Connection reset", "line": null, "kind": "page", "depth": 1, "found_on": "https://ferns.example/", "location": null, "content_type": null, "bytes": null, "truncated": false, "title": null, "directives": []}');
INSERT INTO "records" VALUES(5,'redirect',1,0,'{"url": "https://ferns.example/old", "status": 301, "reason": "redirect", "detail": null, "line": null, "kind": "page", "depth": 1, "found_on": "https://ferns.example/", "location": "https://ferns.example/new", "content_type": null, "bytes": null, "truncated": false, "title": null, "directives": []}');
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    host TEXT NOT NULL,
    depth INTEGER NOT NULL,
    is_sitemap INTEGER NOT NULL,
    entry TEXT NOT NULL,
    held TEXT,       -- why no link so far may be followed
    number INTEGER   -- in records, once the URL is settled
);
INSERT INTO "urls" VALUES(1,'https://ferns.example/','ferns.example',0,0,'["https://ferns.example/", "ferns.example", "page", 0, null, true, [], 0, null, null]',NULL,1);
INSERT INTO "urls" VALUES(2,'https://ferns.example/2020/01/','ferns.example',1,0,'["https://ferns.example/2020/01/", "ferns.example", "page", 1, "https://ferns.example/", true, [], 0, null, null]',NULL,2);
INSERT INTO "urls" VALUES(3,'https://ferns.example/private','ferns.example',1,0,'["https://ferns.example/private", "ferns.example", "page", 1, "https://ferns.example/", true, [], 0, null, null]',NULL,3);
INSERT INTO "urls" VALUES(4,'https://ferns.example/busy','ferns.example',1,0,'["https://ferns.example/busy", "ferns.example", "page", 1, "https://ferns.example/", true, [], 0, null, null]',NULL,4);
INSERT INTO "urls" VALUES(5,'https://ferns.example/old','ferns.example',1,0,'["https://ferns.example/old", "ferns.example", "page", 1, "https://ferns.example/", true, [], 0, null, null]',NULL,5);
INSERT INTO "urls" VALUES(6,'https://ferns.example/a','ferns.example',1,0,'["https://ferns.example/a", "ferns.example", "page", 1, "https://ferns.example/", true, [], 0, null, null]',NULL,NULL);
INSERT INTO "urls" VALUES(7,'https://ferns.example/login','ferns.example',1,0,'["https://ferns.example/login", "ferns.example", "page", 1, "https://ferns.example/", true, [], 0, "nofollow", "the link is marked rel=nofollow"]','nofollow',NULL);
INSERT INTO "urls" VALUES(8,'https://ferns.example/sitemap.xml','ferns.example',1,1,'["https://ferns.example/sitemap.xml", "ferns.example", "sitemap", 1, "https://ferns.example/robots.txt", true, [], 1, null, null]',NULL,NULL);
INSERT INTO "urls" VALUES(9,'https://ferns.example/b','ferns.example',2,0,'["https://ferns.example/b", "ferns.example", "page", 2, "https://ferns.example/2020/01/", true, [], 0, null, null]',NULL,NULL);
INSERT INTO "urls" VALUES(10,'https://ferns.example/new','ferns.example',1,0,'["https://ferns.example/new", "ferns.example", "page", 1, "https://ferns.example/old", true, ["https://ferns.example/old"], 0, null, null]',NULL,NULL);
CREATE INDEX queue ON urls (host, depth, is_sitemap) WHERE held IS NULL AND number IS NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('records',5);
COMMIT;
