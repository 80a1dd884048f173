use expect_test::expect;

use crate::run::run;
use crate::wren::{excerpt, headlines, mistakes, with};

const ACTION: &str = "-gen-subtarget";

#[test]
fn machine_models_become_tables() {
    let output = with(ACTION, "").output();
    expect![[r#"
        static const llvm::MCSchedClassDesc SwiftModelSchedClasses[] = {
          {DBGFIELD(1) 8191, false, false, false, 0, 0, 0, 0, 0, 0},
          {DBGFIELD(19) 1, false, false, false, 1, 1, 1, 1, 0, 0}, // 1 ItinALU_WriteALU
          {DBGFIELD(36) 1, false, false, false, 2, 2, 2, 1, 0, 0}, // 2 ItinJump_WriteJump
          {DBGFIELD(55) 1, false, false, false, 4, 1, 3, 1, 0, 0}, // 3 ItinMemory_WriteLoad
          {DBGFIELD(76) 1, false, false, false, 5, 2, 3, 1, 0, 0}, // 4 ItinMul_WriteMul
          {DBGFIELD(93) 1, false, false, false, 4, 1, 2, 1, 1, 1}, // 5 ItinMemory_WriteStore_ReadStoredValue
          {DBGFIELD(131) 2, false, false, false, 7, 2, 4, 1, 0, 0}, // 6 MULW
          {DBGFIELD(136) 8190, false, false, false, 0, 0, 0, 0, 0, 0}, // 7 SUB_XOR
          {DBGFIELD(144) 1, false, false, false, 0, 0, 0, 1, 0, 0}, // 8 SwiftWriteFree
          {DBGFIELD(159) 1, false, false, false, 1, 1, 1, 1, 0, 0}, // 9 WriteALU
        };
    "#]]
    .assert_eq(&excerpt(&output, "SwiftModelSchedClasses[]", "\n};"));
    expect![[r#"
        static constexpr llvm::InstrItinerary DuetItineraries[] = {
          { 0, 0, 0, 0, 0 }, // 0 NoInstrModel
          { 1, 1, 2, 1, 4 }, // 1 ItinALU_WriteALU
          { 1, 2, 3, 0, 0 }, // 2 ItinJump_WriteJump
          { 1, 3, 4, 4, 6 }, // 3 ItinMemory_WriteLoad
          { 1, 2, 3, 6, 9 }, // 4 ItinMul_WriteMul
          { 1, 3, 4, 9, 11 }, // 5 ItinMemory_WriteStore_ReadStoredValue
          { 1, 2, 3, 11, 14 }, // 6 MULW
          { 1, 1, 2, 14, 17 }, // 7 SUB_XOR
          { 0, uint16_t(~0U), uint16_t(~0U), uint16_t(~0U), uint16_t(~0U) } // The end.
        };
    "#]]
    .assert_eq(&excerpt(&output, "InstrItinerary DuetItineraries[]", "\n};"));
    expect![[r#"
          switch (SchedClass) {
          case 7: // SUB_XOR
            if (CPUID == 2) { // SwiftModel
              if (Wren_MC::isClearing(*MI))
                return 8; // SwiftWriteFree
              return 9; // WriteALU
            }
            break;
          };
    "#]]
    .assert_eq(&excerpt(&output, "switch (SchedClass)", "};"));
}

#[test]
fn an_itinerary_mapping_adds_to_an_instructions_own_reads() {
    let additions = r#"
        class ItinRW : PartOfModel {
          list<SchedReadWrite> OperandReadWrites = [WriteMul, ReadStoredValue];
          list<InstrItinClass> MatchedItinClasses = [ItinALU];
        }
        def : ItinRW { let SchedModel = SwiftModel; }
        def MAC : RegisterForm<0x32, "mac">, Sched<[ReadStoredValue]>, Requires<[HasMul]>;
        def : InstRW<[ReadStoredValue], (instrs MAC)> { let SchedModel = SwiftModel; }"#;
    let output = with(ACTION, additions).output();
    let row = output.lines().find(|line| line.contains("DBGFIELD") && line.ends_with(" MAC")).unwrap();
    assert!(row.contains(", 2}, //"), "two read advances expected: {row}");
}

#[test]
fn a_description_stays_inside_its_string() {
    let output =
        with(ACTION, r#"def Odd : SubtargetFeature<"odd", "Odd", "true", "a \"quote\"\n\\">;"#).output();
    assert!(output.contains(r#"{ "odd", "a \"quote\"\n\\", Wren::Odd"#), "{output}");
}

#[test]
fn a_repeated_feature_is_a_warning() {
    let run = with(ACTION, r#"def : Processor<"twin", NoSchedModel, [FeatureMul, FeatureMul]>;"#);
    assert_eq!(run.status, 0);
    expect![[r#"
        test.td:2:1: warning: the processor `twin` lists `FeatureMul` twice in `Features`
    "#]]
    .assert_eq(&headlines(&run.stderr));
}

#[test]
fn mistakes_are_explained() {
    let swift = |text: &str| format!("let SchedModel = SwiftModel in {{ {text} }}");
    let for_add = |write: &str| swift(&format!("def Slow : {write} def : InstRW<[Slow], (instrs ADD)>;"));
    expect![[r#"
        test.td:2:1: error: there is already a processor called `swift`
        note: the other one is here

        test.td:2:5: error: `NOP` has no scheduling information in `DuetModel`, `SwiftModel`
        note: give it `Sched<[...]>` or an `InstRW`, set its `hasNoSchedulingInfo`, list one of its predicates in the model's `UnsupportedFeatures`, or clear the model's `CompleteModel`

        error: `SwiftModel` gives `WriteDiv` no cost: add a `WriteRes` or a `SchedAlias` for it
        test.td:2:5: note: `WriteDiv` is defined here

        test.td:2:5: error: `Stray` belongs to no machine model: set its `SchedModel`

        test.td:2:37: error: `Unit` belongs to the machine model `Unused`, which no processor uses
        test.td:2:66: note: `SchedModel` is set here

        test.td:2:34: error: no instruction's name starts with a match of `DIV`
        test.td:2:79: error: `(ADD` is not a regular expression: a `(` is not closed

        test.td:2:38: error: `XOR` already has an `InstRW` in `SwiftModel`
        note: this one also covers `XOR`

        test.td:2:34: error: `SwiftModel` already gives `WriteALU` a cost
        note: the other one is here

        test.td:2:38: error: the groups `Askew` and `SwiftAnyALU` overlap, so some group must contain both

        test.td:2:38: error: `ReleaseAtCycles` of `Slow` has 2 entries, but it needs one for each of 1 resources
        test.td:2:80: note: `ReleaseAtCycles` is set here

        test.td:2:38: error: `Slow` acquires `SwiftSimple` at cycle 3, which is not between 0 and its release at 1
        test.td:2:80: note: `AcquireAtCycles` is set here

        test.td:2:38: error: `Slow` is defined in terms of itself, or has more than 65536 steps

        test.td:2:38: error: `Slow` is defined in terms of itself, or has more than 65536 steps

        error: the variants of `WriteALU` lead back to it, or combine in too many ways
    "#]].assert_eq(&mistakes(ACTION, &[
        r#"def : Processor<"swift", NoSchedModel, []>;"#,
        r#"def NOP : Instruction { let Namespace = "Wren"; }"#,
        r#"def WriteDiv : SchedWrite; def DIV : RegisterForm<0x32, "div">, Sched<[WriteDiv]>;"#,
        r#"def Stray : InstRW<[WriteMul], (instrs ADD)>;"#,
        r#"def Unused : SchedMachineModel; def Unit : ProcResource<1> { let SchedModel = Unused; }"#,
        &swift(r#"def : InstRW<[WriteMul], (instregex "DIV")>; def : InstRW<[WriteMul], (instregex "(ADD")>;"#),
        &swift("def Again : InstRW<[WriteMul], (instrs XOR)>;"),
        &swift("def : WriteRes<WriteALU, []>;"),
        &swift("def Askew : ProcResGroup<[SwiftSimple, SwiftMemory]>;"),
        &for_add("SchedWriteRes<[SwiftSimple]> { let ReleaseAtCycles = [1, 2]; }"),
        &for_add("SchedWriteRes<[SwiftSimple]> { let AcquireAtCycles = [3]; }"),
        &for_add(r#"WriteSequence<[!cast<SchedWrite>("Slow")]>;"#),
        &for_add("WriteSequence<[WriteALU], 1000000000000>;"),
        &for_add(r#"SchedWriteVariant<[SchedVar<NoSchedPred, [WriteALU]>]>;
                    def : SchedAlias<WriteALU, Slow>;"#),
    ]));
}

#[test]
fn the_packetizer_knows_which_slots_are_left() {
    let output = with("-gen-dfa-packetizer", "").output();
    expect![[r#"
        const std::array<WrenTransition, 10> WrenTransitions = {{
          {1, 1, 2, 2},
          {1, 2, 3, 3},
          {1, 3, 4, 0},
          {2, 1, 5, 7},
          {2, 2, 5, 5},
          {2, 3, 5, 8},
          {3, 1, 5, 8},
          {3, 3, 5, 8},
          {4, 1, 5, 5},
          {4, 2, 5, 5},
        }};
    "#]]
    .assert_eq(&excerpt(&output, "WrenTransitions = ", "}};"));
}

#[test]
fn a_generic_automaton_tracks_every_possibility() {
    let description = r#"
        class GenericAutomaton { string TransitionClass = "Seat"; list<string> SymbolFields = ["Guest"]; }
        class Seat<string guest, bits<2> chair> { string Guest = guest; bits<2> NewState = chair; }
        def Table : GenericAutomaton;
        def : Seat<"any", 0b01>; def : Seat<"any", 0b10>; def : Seat<"fussy", 0b01>;"#;
    expect![[r#"
        const std::array<TableTransition, 5> TableTransitions = {{
          {1, "any", 2, 2},
          {1, "fussy", 3, 0},
          {2, "any", 4, 7},
          {2, "fussy", 4, 8},
          {3, "any", 4, 5},
        }};
    "#]]
    .assert_eq(&excerpt(&run("-gen-automata", description).output(), "TableTransitions = ", "}};"));
}

#[test]
fn a_fusion_becomes_a_function() {
    let output = with("-gen-macro-fusion-pred", "").output();
    expect![[r#"
          [[maybe_unused]] auto &MRI = SecondMI.getMF()->getRegInfo();
          {
            const MachineInstr *MI = &SecondMI;
            if ((MI->getOpcode() != Wren::ORI))
              return false;
          }
          if (!FirstMI)
            return true;
          {
            const MachineInstr *MI = FirstMI;
            if ((MI->getOpcode() != Wren::LUI))
              return false;
          }
          if (!(FirstMI->getOperand(0).isReg() && SecondMI.getOperand(1).isReg() &&
                FirstMI->getOperand(0).getReg() == SecondMI.getOperand(1).getReg()))
            return false;
          return true;
        }
    "#]]
    .assert_eq(&excerpt(&output, "auto &MRI", "true;\n}"));
    let misplaced = r#"def Bad : Fusion<"bad", "Bad", "", [FusionPredicate<second_fusion_target>]>;"#;
    expect![[r#"
        test.td:2:37: error: `Bad` has a kind of check that cannot be applied to `second_fusion_target`
    "#]]
    .assert_eq(&mistakes("-gen-macro-fusion-pred", &[misplaced]));
}

#[test]
fn counters_are_bound_to_processors() {
    expect![[r#"
        static const PfmCountersInfo WrenSwiftCounters = {
          WrenPfmCounterNames[0], // Cycles
          nullptr, // Micro-ops
          WrenPfmIssueCounters + 0, 1, // Issues
          nullptr, 0 // Validation
        };

        // Sorted by processor, for binary search.
        static const CpuAndPfmCounters WrenCpuPfmCounters[] = {
          { "swift", &WrenSwiftCounters },
        };
    "#]]
    .assert_eq(&excerpt(&with("-gen-exegesis", "").output(), "PfmCountersInfo WrenSwiftCounters", "},\n};"));
    let twice = "def Bad : ProcPfmCounters { let IssueCounters = [PfmIssueCounter<\"P\", \"a\">, \
        PfmIssueCounter<\"P\", \"b\">]; }";
    expect![[r#"
        test.td:2:77: error: `Bad` already counts the issues to `P`
    "#]]
    .assert_eq(&mistakes("-gen-exegesis", &[twice]));
}
