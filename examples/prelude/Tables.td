// Constant C++ tables with a row for each def of a class, and functions that search them.

class GenericEnum {
  string FilterClass = ?;
  // The def's own name, and its place in name order, serve if these are left unset.
  string NameField = ?;
  string ValueField = ?;
}

// A field `TypeOf_X` may name the `GenericEnum` of the column X, or be "code".
class GenericTable {
  string FilterClass = ?;
  // A bit that a def must set to get a row.
  string FilterClassField = ?;
  string CppTypeName = FilterClass;
  list<string> Fields = ?;

  // The rows are sorted by this key.
  list<string> PrimaryKey = ?;
  string PrimaryKeyName = ?;
  bit PrimaryKeyEarlyOut = 0;
  bit PrimaryKeyReturnRange = 0;
}

// A further function, named after the def. Strings match in either case.
class SearchIndex {
  GenericTable Table = ?;
  list<string> Key = ?;
  bit EarlyOut = 0;
}
