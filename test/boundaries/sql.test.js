import { expect } from "chai";
import { describeSql } from "../../dist/src/boundaries/databases/sql.js";

/** The statement, its step's name, and what is said of it. */
const STATEMENTS = [
  ['SELECT * FROM "users" WHERE id = $1', "SELECT users"],
  ["select * from notes where text = 'delete; drop table notes' -- insert", "SELECT notes"],
  ["(select 1 from a for update)", "SELECT a"],
  ["/* a tag */ INSERT INTO `notes` (text) VALUES (?)", "INSERT notes", "writes"],
  ["with gone as (delete from notes returning *) select * from gone", "WITH notes", "writes"],
  ["select * into copy from notes", "SELECT copy", "writes"],
  ["select 1 from a; update a set b = 1", "SELECT a", "writes"],
  ["call refund(17)", "CALL", "writes"],
  ["drop table notes", "DROP notes", "writes"],
  ["create table if not exists notes (text text)", "CREATE notes", "writes", "isSetup", "setting"],
  ["select * from information_schema.tables", "SELECT information_schema.tables", "isSetup"],
  ["SET search_path = app", "SET search_path", "isSetup", "setting"],
  ["set app.tenant = 'one'", "SET app.tenant", "setting"],
  ["START TRANSACTION", "START", "begin"],
  ["rollback to savepoint s1", "ROLLBACK", "within"],
  ["ROLLBACK;", "ROLLBACK", "end"],
];

describe("what the text of a statement says", () => {
  for (const [sql, name, ...said] of STATEMENTS) {
    it(sql, () => {
      const found = describeSql("pg", sql);
      const flags = ["writes", "isSetup"].filter((flag) => found[flag]);
      expect([found.name, ...flags, found.control].filter(Boolean)).to.eql([`pg ${name}`, ...said]);
    });
  }

  it("leaves a savepoint's name out of the comparison", () => {
    expect(describeSql("pg", 'SAVEPOINT "sp_91"').input).to.eql(describeSql("pg", 'SAVEPOINT "sp_4"').input);
  });
});
