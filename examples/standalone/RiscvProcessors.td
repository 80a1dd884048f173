// Made-up extensions and processors, in the form of RISC-V's.
//
//   tdforge -gen-riscv-target-def -I examples examples/standalone/RiscvProcessors.td

include "prelude/Features.td"

class Flag<string flag, list<SubtargetFeature> implied = []> : SubtargetFeature<flag, NAME, "true", "", implied>;
def Narrow : Flag<"32bit">;
def Wide : Flag<"64bit">;
def Unaligned : Flag<"unaligned-scalar-mem">;

class RISCVExtension<int major, int minor> {
  int MajorVersion = major;
  int MinorVersion = minor;
  bit Experimental = 0;
}
class RISCVExtensionBitmask<int group, int position> {
  int GroupID = group;
  int BitPos = position;
}
def Base : Flag<"i">, RISCVExtension<2, 1>, RISCVExtensionBitmask<0, 8>;
def Multiply : Flag<"m">, RISCVExtension<2, 0>, RISCVExtensionBitmask<0, 12>;
def Beak : Flag<"xbeak", [Multiply]>, RISCVExtension<1, 0>;
def Song : Flag<"experimental-zsong", [Beak]>, RISCVExtension<0, 3> { let Experimental = 1; }

class RISCVProfile { bit Experimental = 0; }
def Garden : Flag<"garden64", [Wide, Base, Multiply]>, RISCVProfile;
def Forest : Flag<"experimental-forest64", [Wide, Base, Song]>, RISCVProfile { let Experimental = 1; }

class RISCVProcessorModel<list<SubtargetFeature> features> {
  string Name = NAME;
  list<SubtargetFeature> Features = features;
  string DefaultMarch = "";
  int MVendorID = 0;
  int MArchID = 0;
  int MImpID = 0;
}
def chick : RISCVProcessorModel<[Narrow, Base]> { let DefaultMarch = "rv32i"; }
def finch : RISCVProcessorModel<[Beak, Multiply, Base, Wide, Unaligned]> {
  let MVendorID = 0x77;
  let MArchID = 0x8000000000000002;
}

class RISCVTuneProcessorModel { string Name = NAME; }
def songbird : RISCVTuneProcessorModel;
