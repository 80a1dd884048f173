//! The library's plain data, as the classes of `tdforge._data`.

use api::public as td;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyInt};

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

pub fn make<'py>(py: Python<'py>, class: &str, arguments: impl PyCallArgs<'py>) -> Object<'py> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let module = MODULE.get_or_try_init(py, || py.import("tdforge._data").map(Bound::unbind))?;
    module.bind(py).getattr(class)?.call1(arguments)
}

pub trait Data {
    fn to_python<'py>(&self, py: Python<'py>) -> Object<'py>;
}

impl<T: Data> Data for Vec<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.iter().map(|item| item.to_python(py)).collect::<PyResult<Vec<_>>>()?.into_pyobject(py)
    }
}

impl<T: Data> Data for Option<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.as_ref().map_or_else(|| Ok(py.None().into_bound(py)), |item| item.to_python(py))
    }
}

/// The result, or `tdforge.Error`.
pub fn checked<T>(py: Python, result: td::Result<T>) -> PyResult<T> {
    result.or_else(|error| {
        let diagnostics = error.diagnostics().to_vec().to_python(py)?;
        Err(PyErr::from_value(make(py, "Error", (error.to_string(), diagnostics))?))
    })
}

impl Data for td::BitString {
    fn to_python<'py>(&self, py: Python<'py>) -> Object<'py> {
        match self.to_u128().and_then(|number| u64::try_from(number).ok()) {
            Some(number) => Ok(number.into_pyobject(py)?.into_any()),
            None => {
                py.get_type::<PyInt>().call_method1("from_bytes", (PyBytes::new(py, self.bytes()), "little"))
            }
        }
    }
}

/// Each row gives a class's members in the order of `_data.py`.
macro_rules! tuples {
    ($it:ident, $py:ident: $($class:ident($($member:expr),+);)+) => {$(
        impl Data for td::$class {
            fn to_python<'py>(&self, $py: Python<'py>) -> Object<'py> {
                let $it = self;
                make($py, stringify!($class), ($($member,)+))
            }
        }
    )+};
}

tuples! {
    it, py:
    Place(&it.file, it.line, it.column);
    Diagnostic(format!("{:?}", it.severity).to_lowercase(), &it.message, it.place.to_python(py)?, it.to_string());
    OperandPart(&it.name, &it.r#type);
    Operand(
        &it.name, &it.r#type, &it.kind, it.is_output, it.register_class.as_ref(), it.tied_to.as_ref(),
        it.is_early_clobber, it.parts.to_python(py)?
    );
    EncodingField(&it.name, it.position, it.width, it.operand_bit);
    Encoding(
        it.width, it.mask.to_python(py)?, it.r#match.to_python(py)?, it.soft_mask.to_python(py)?,
        it.soft_match.to_python(py)?, it.fields.to_python(py)?, &it.namespace, it.mode.as_ref()
    );
    SubRegister(&it.index, &it.register);
    Register(&it.name, it.number, &it.assembly, &it.other_names, it.encoding, it.sub_registers.to_python(py)?);
    RegisterClass(&it.name, &it.registers, &it.types, it.size, it.is_allocatable);
    Feature(&it.name, &it.record, &it.description, &it.implies);
}
