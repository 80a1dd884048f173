// Where arguments and results go. A convention tries its actions in order until one places the value.

class CCAction;

class CallingConv<list<CCAction> steps> {
  list<CCAction> Actions = steps;
  // Visible outside the file that includes the generated code.
  bit Entry = 0;
  // Written by hand in C++.
  bit Custom = 0;
}

class CCPredicateAction<CCAction action> : CCAction { CCAction SubAction = action; }
class CCIf<string condition, CCAction action> : CCPredicateAction<action> { string Predicate = condition; }
class CCIfType<list<ValueType> types, CCAction action> : CCPredicateAction<action> { list<ValueType> VTs = types; }

class CCPromoteToType<ValueType wider> : CCAction { ValueType DestTy = wider; }
class CCAssignToReg<list<Register> choices> : CCAction { list<Register> RegList = choices; }
// Tuples have no def, so they are named by strings.
class CCAssignToRegTuple<list<string> choices> : CCAction { list<string> RegList = choices; }
class CCAssignToStack<int bytes, int alignment> : CCAction {
  int Size = bytes;
  int Align = alignment;
}
class CCDelegateTo<CallingConv other> : CCAction { CallingConv CC = other; }

class CalleeSavedRegs<dag saved> {
  dag SaveList = saved;
  // Registers that survive a call without being saved.
  dag OtherPreserved = ?;
}
