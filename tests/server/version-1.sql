-- A database of schema version 1. Every later release must open it, so never edit it.
BEGIN TRANSACTION;
CREATE TABLE nextwave_deletions (
	serial INTEGER,
	"key" INTEGER NOT NULL,
	time INTEGER,
	PRIMARY KEY ("key")
);
INSERT INTO "nextwave_deletions" VALUES(9,-757883127683910145,1709380800000000);
INSERT INTO "nextwave_deletions" VALUES(8,5558346686768410740,1709294400000001);
CREATE TABLE nextwave_events (
	serial INTEGER NOT NULL,
	"key" INTEGER,
	user_id TEXT,
	item_id TEXT,
	time INTEGER,
	PRIMARY KEY (serial),
	UNIQUE (time, "key")
);
INSERT INTO "nextwave_events" VALUES(1,-8735610000109137661,'ann','x',1709294400000001);
CREATE TABLE nextwave_imports (
	serial INTEGER,
	"key" INTEGER NOT NULL,
	PRIMARY KEY ("key")
);
INSERT INTO "nextwave_imports" VALUES(7,-5715758416211023623);
INSERT INTO "nextwave_imports" VALUES(5,-2126002426119985913);
INSERT INTO "nextwave_imports" VALUES(3,5434953839748598826);
CREATE TABLE nextwave_items (
	serial INTEGER,
	"key" INTEGER NOT NULL,
	item_id TEXT,
	title TEXT,
	available BOOLEAN,
	PRIMARY KEY ("key")
);
INSERT INTO "nextwave_items" VALUES(6,-5163302673429068405,'x','A title',0);
CREATE TABLE nextwave_state (
	version INTEGER NOT NULL,
	head INTEGER,
	steps BOOLEAN,
	PRIMARY KEY (version)
);
INSERT INTO "nextwave_state" VALUES(1,9,0);
CREATE TABLE nextwave_tags (
	serial INTEGER,
	"key" INTEGER NOT NULL,
	item_id TEXT,
	tag TEXT,
	time INTEGER,
	PRIMARY KEY ("key")
);
INSERT INTO "nextwave_tags" VALUES(4,5282399142237210924,'x','news',NULL);
CREATE INDEX ix_nextwave_items_serial ON nextwave_items (serial);
CREATE INDEX ix_nextwave_tags_serial ON nextwave_tags (serial);
CREATE INDEX ix_nextwave_deletions_serial ON nextwave_deletions (serial);
CREATE INDEX ix_nextwave_imports_serial ON nextwave_imports (serial);
COMMIT;
