//! `-gen-vt`: the machine value types.

use cpp_writer::{CppWriter, ifdef, w, wln};
use gen_api::defs::defs_in_written_order;
use gen_api::{Job, Output};
use td_records::Record;
use td_source::{Error, Result, bail, collect_all};

struct Type<'r> {
    def: Record<'r>,
    name: &'r str,
    size: i64,
    fields: i64,
    /// A vector's element type and length.
    elements: Option<(Record<'r>, i64)>,
    integer: bool,
    float: bool,
    scalable: bool,
    tuple: bool,
    overloaded: bool,
    normal: bool,
    capability: bool,
}

impl<'r> Type<'r> {
    fn read(def: Record<'r>) -> Result<Self> {
        Ok(Type {
            def,
            name: def.string("LLVMName")?,
            size: def.int("Size")?,
            fields: def.int("NF")?,
            elements: if def.bit("isVector")? {
                Some((def.def("ElementType")?, def.int("nElem")?))
            } else {
                None
            },
            integer: def.bit("isInteger")?,
            float: def.bit("isFP")?,
            scalable: def.bit("isScalable")?,
            tuple: def.bit("isRISCVVecTuple")?,
            overloaded: def.bit("isOverloaded")?,
            normal: def.bit("isNormalValueType")?,
            capability: def.bit("isCheriCapability")?,
        })
    }

    fn is_vector(&self) -> bool {
        self.elements.is_some()
    }

    fn is_fixed_vector(&self) -> bool {
        self.is_vector() && !self.scalable
    }
}

type Family = (&'static str, fn(&Type) -> bool);

/// LLVM tests for each of these by comparing numbers, so its members must be adjacent.
const FAMILIES: [Family; 12] = [
    ("CHERI_CAPABILITY_VALUETYPE", |ty| ty.capability),
    ("FIXEDLEN_VECTOR_VALUETYPE", |ty| ty.is_fixed_vector()),
    ("FP_FIXEDLEN_VECTOR_VALUETYPE", |ty| ty.float && ty.is_fixed_vector()),
    ("FP_SCALABLE_VECTOR_VALUETYPE", |ty| ty.float && ty.scalable),
    ("FP_VALUETYPE", |ty| ty.float && !ty.is_vector()),
    ("INTEGER_FIXEDLEN_VECTOR_VALUETYPE", |ty| ty.integer && ty.is_fixed_vector()),
    ("INTEGER_SCALABLE_VECTOR_VALUETYPE", |ty| ty.integer && ty.scalable),
    ("INTEGER_VALUETYPE", |ty| ty.integer && !ty.is_vector()),
    ("RISCV_VECTOR_TUPLE_VALUETYPE", |ty| ty.tuple),
    ("SCALABLE_VECTOR_VALUETYPE", |ty| ty.scalable),
    ("VALUETYPE", |ty| ty.normal),
    ("VECTOR_VALUETYPE", |ty| ty.is_vector()),
];

fn check_families(types: &[Type]) -> Result<()> {
    let (mut blamed, mut errors) = (Vec::new(), Vec::new());
    for (family, belongs) in FAMILIES {
        let runs = types.chunk_by(|a, b| belongs(a) == belongs(b)).skip_while(|run| !belongs(&run[0]));
        let [members, strangers, stragglers] = runs.take(3).collect::<Vec<_>>()[..] else { continue };
        // The shortest stretch is the likeliest to be the new one.
        let misplaced =
            [stragglers, strangers, members].into_iter().min_by_key(|run| run.len()).unwrap_or(strangers);
        let (def, stranger, last) = (misplaced[0].def, strangers[0].def, members[members.len() - 1].def);
        if !blamed.contains(&def) {
            blamed.push(def);
            let message = format!(
                "`{def}` is out of place: the types from `FIRST_{family}` to `LAST_{family}` would include \
                 `{stranger}`, which is of another kind"
            );
            let remedy = format!("`{}` must follow `{last}` directly", stragglers[0].def);
            errors.push(def.error(message).note(last.span(), remedy));
        }
    }
    Error::if_any(errors)
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let types = collect_all(defs_in_written_order(job.records, "ValueType")?.into_iter().map(Type::read))?;
    check_families(&types)?;
    out.main.banner("Value types", job.records.input_name());
    ifdef(&mut out.main, "GET_VT_ATTR", |out| write_attributes(out, &types));
    ifdef(&mut out.main, "GET_VT_RANGES", |text| {
        for (family, belongs) in FAMILIES {
            let (Some(first), Some(last)) = (types.iter().position(belongs), types.iter().rposition(belongs))
            else {
                continue;
            };
            wln!(text, "  FIRST_{family} = {},\n  LAST_{family} = {},", types[first].name, types[last].name);
        }
    });
    ifdef(&mut out.main, "GET_VT_VECATTR", |out| {
        wln!(out, "  // Type, scalable, tuple, length, element");
        for ty in &types {
            if let Some((element, length)) = ty.elements {
                let (scalable, tuple) = (u8::from(ty.scalable), u8::from(ty.tuple));
                wln!(out, "  GET_VT_VECATTR({}, {scalable}, {tuple}, {length}, {element})", ty.name);
            }
        }
    });
    ifdef(&mut out.main, "GET_VT_EVT", |out| {
        let in_ir = types.iter().filter(|ty| ty.integer || ty.float || ty.tuple || ty.is_vector());
        let write = |ty: &Type| {
            wln!(out, "  GET_VT_EVT({}, {})", ty.name, ir_type(ty)?);
            Ok(())
        };
        collect_all(in_ir.map(write)).map(drop)
    })
}

fn write_attributes(out: &mut CppWriter, types: &[Type]) {
    wln!(
        out,
        "  // Type, bits, overloaded, integer, float, vector, scalable, tuple, fields, length, element"
    );
    for ty in types {
        // The second bit marks the plain scalars, which are known by their first letter.
        let grade = |is: bool, letter: char| u8::from(is) * if ty.name.starts_with(letter) { 3 } else { 1 };
        let (element, length) =
            ty.elements.map_or(("INVALID_SIMPLE_VALUE_TYPE", 0), |(def, n)| (def.name(), n));
        w!(out, "  GET_VT_ATTR({}, {}, {}, ", ty.name, ty.size, u8::from(ty.overloaded));
        w!(out, "{}, {}, ", grade(ty.integer, 'i'), grade(ty.float, 'f'));
        let [vector, scalable, tuple] = [ty.is_vector(), ty.scalable, ty.tuple].map(u8::from);
        wln!(out, "{vector}, {scalable}, {tuple}, {}, {length}, {element})", ty.fields);
    }
}

/// The C++ expression that makes the type's counterpart in IR.
fn ir_type(ty: &Type) -> Result<String> {
    if ty.tuple {
        if ty.fields < 1 {
            bail!(ty.def, "the vector tuple `{}` needs an `NF` of at least 1", ty.def);
        }
        let part = format!("ScalableVectorType::get(Type::getInt8Ty(Context), {})", ty.size / ty.fields / 8);
        return Ok(format!("TargetExtType::get(Context, \"riscv.vector.tuple\", {part}, {})", ty.fields));
    }
    let Some((element, length)) = ty.elements else { return ir_scalar(ty, ty.def) };
    let kind = if ty.scalable { "Scalable" } else { "Fixed" };
    Ok(format!("{kind}VectorType::get({}, {length})", ir_scalar(&Type::read(element)?, ty.def)?))
}

fn ir_scalar(ty: &Type, user: Record) -> Result<String> {
    let size = ty.size;
    if ty.float {
        let name = match (size, ty.name) {
            (16, "bf16") => "BFloat",
            (16, _) => "Half",
            (32, _) => "Float",
            (64, _) => "Double",
            (80, _) => "X86_FP80",
            (128, "ppcf128") => "PPC_FP128",
            (128, _) => "FP128",
            _ => bail!(
                user,
                "`{user}` needs a floating-point type of {size} bits, which LLVM IR does not have"
            ),
        };
        return Ok(format!("Type::get{name}Ty(Context)"));
    }
    match size {
        _ if !ty.integer => {
            bail!(user, "the elements of `{user}` must be integers or floating-point numbers")
        }
        1 | 8 | 16 | 32 | 64 | 128 => Ok(format!("Type::getInt{size}Ty(Context)")),
        _ => Ok(format!("Type::getIntNTy(Context, {size})")),
    }
}
