def FeatureMul : SubtargetFeature<"mul", "HasMul", "true", "Multiplication">;
def FeatureWide : SubtargetFeature<"wide", "HasWide", "true", "64-bit products in register pairs", [FeatureMul]>;

def HasMul : Predicate<"Subtarget->hasMul()">, AssemblerPredicate<(all_of FeatureMul), "mul">;
def HasWide : Predicate<"Subtarget->hasWide()">, AssemblerPredicate<(all_of FeatureWide), "wide">;
