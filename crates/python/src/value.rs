//! Values as Python's own, and dags, whose parts convert when they are read.

use std::borrow::Cow;
use std::sync::Arc;

use api::internal::{DagNumber, dag_at, dag_number};
use api::public as td;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::Shared;
use crate::data::{Data, Object, make};
use crate::record::Record;

fn bit<'py>(py: Python<'py>, bit: td::Bit) -> Object<'py> {
    match bit {
        td::Bit::Known(bit) => u8::from(bit).into_bound_py_any(py),
        td::Bit::Field { name, index } => make(py, "FieldBit", (name, index)),
        td::Bit::Expression(expression) => make(py, "Expression", (expression.to_string(),)),
        _ => Ok(py.None().into_bound(py)),
    }
}

/// Anything but a list.
fn single<'py>(py: Python<'py>, description: &Shared, value: td::Value) -> Object<'py> {
    match value {
        td::Value::Bit(bit) => bit.into_bound_py_any(py),
        td::Value::Int(number) => number.into_bound_py_any(py),
        td::Value::String(text) => text.into_bound_py_any(py),
        td::Value::Bits(bits) => match bits.known() {
            Some(number) => number.to_python(py),
            None => bits.iter().map(|it| bit(py, it)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py),
        },
        td::Value::Dag(dag) => {
            Dag { description: Arc::clone(description), number: dag_number(dag) }.into_bound_py_any(py)
        }
        td::Value::Record(def) => Record::new(description, def).into_bound_py_any(py),
        td::Value::Expression(expression) => make(py, "Expression", (expression.to_string(),)),
        _ => Ok(py.None().into_bound(py)),
    }
}

/// Without recursion, since a thread of Python may have little stack.
pub fn convert<'py>(py: Python<'py>, description: &Shared, value: td::Value) -> Object<'py> {
    let td::Value::List(list) = value else { return single(py, description, value) };
    let whole = PyList::empty(py);
    let mut waiting = vec![(list, whole.clone())];
    while let Some((list, into)) = waiting.pop() {
        for item in list.iter() {
            into.append(match item {
                td::Value::List(inner) => {
                    let own = PyList::empty(py);
                    waiting.push((inner, own.clone()));
                    own.into_any()
                }
                item => single(py, description, item)?,
            })?;
        }
    }
    Ok(whole.into_any())
}

#[pyclass(frozen, module = "tdforge")]
pub struct Dag {
    description: Shared,
    number: DagNumber,
}

impl Dag {
    fn dag(&self) -> td::Dag<'_> {
        dag_at(self.description.records(), self.number)
    }
}

#[pymethods]
impl Dag {
    #[getter]
    fn operator<'py>(&self, py: Python<'py>) -> Object<'py> {
        convert(py, &self.description, self.dag().operator())
    }

    #[getter]
    fn name(&self) -> Option<Cow<'_, str>> {
        self.dag().name()
    }

    #[getter]
    fn args<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.dag().arguments().map(|(value, _)| convert(py, &self.description, value)).collect()
    }

    #[getter]
    fn names(&self) -> Vec<Option<Cow<'_, str>>> {
        self.dag().arguments().map(|(_, name)| name).collect()
    }

    fn __eq__(&self, other: &Dag) -> bool {
        Arc::ptr_eq(&self.description, &other.description) && self.number == other.number
    }

    fn __hash__(&self) -> u64 {
        std::hash::BuildHasher::hash_one(
            &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
            self.number,
        )
    }

    fn __str__(&self) -> String {
        self.dag().to_string()
    }

    fn __repr__(&self) -> String {
        format!("<dag {}>", self.dag())
    }
}
