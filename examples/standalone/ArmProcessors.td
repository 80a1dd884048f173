// Made-up extensions and processors, in the form of AArch64's.
//
//   tdforge -gen-arm-target-def -I examples examples/standalone/ArmProcessors.td

include "prelude/Features.td"

class Extension<string flag, string help, list<SubtargetFeature> implied = []>
    : SubtargetFeature<flag, "Has" # NAME, "true", help, implied> {
  string ArchExtKindSpelling = "AEK_" # NAME;
  string ArchFeatureName = "FEAT_" # NAME;
  string UserVisibleName = "";
  string UserVisibleAlias = "";
}
class ExtensionWithMArch<string flag, string help, list<SubtargetFeature> implied = []>
    : Extension<flag, help, implied> {
  let UserVisibleName = flag;
}
def Beak : ExtensionWithMArch<"beak", "Pecking">;
def Song : ExtensionWithMArch<"song", "Singing", [Beak]> { let UserVisibleAlias = "tune"; }
def Down : Extension<"down", "Soft feathers">;

// An extension that function multiversioning can ask for.
class FMVExtension<string flag> {
  string Name = flag;
  string BackendFeature = flag;
  string FeatureBit = "FEAT_" # !toupper(flag);
  string PriorityBit = "PRIOR_" # !toupper(flag);
}
def : FMVExtension<"song">;

class Architecture64<int major, int minor, string flag, list<Extension> defaults>
    : SubtargetFeature<flag, NAME, "true", "An architecture"> {
  int Major = major;
  int Minor = minor;
  string Profile = "a";
  list<Extension> DefaultExts = defaults;
}
def HasV8_0aOps : Architecture64<8, 0, "v8a", [Beak]>;
def HasV9_1aOps : Architecture64<9, 1, "v9.1a", [Beak, Song]>;

def TuneFinch : SubtargetFeature<"finch", "ARMProcFamily", "Finch", "The finch family">;

class ProcessorModel<list<SubtargetFeature> features> {
  string Name = NAME;
  list<SubtargetFeature> Features = features;
}
def generic : ProcessorModel<[Beak]>;
def chick : ProcessorModel<[HasV8_0aOps, Down]>;
def finch : ProcessorModel<[HasV9_1aOps, Song, TuneFinch]>;

class ProcessorAlias<string processor> {
  string Name = NAME;
  string Alias = processor;
}
def hatchling : ProcessorAlias<"chick">;
