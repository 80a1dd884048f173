//! One def, as a mapping from its fields' names to their values.

use std::borrow::Cow;
use std::sync::Arc;

use api::internal::{record_at, record_number};
use api::public as td;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

use crate::Shared;
use crate::data::{Data, Object};
use crate::value::convert;

#[pyclass(frozen, mapping, module = "tdforge")]
pub struct Record {
    description: Shared,
    number: usize,
}

impl Record {
    pub fn new(description: &Shared, def: td::Record) -> Record {
        Record { description: Arc::clone(description), number: record_number(def) }
    }

    fn def(&self) -> td::Record<'_> {
        record_at(self.description.records(), self.number)
    }

    fn required<T>(&self, field: &str, found: Option<T>) -> PyResult<T> {
        found.ok_or_else(|| PyKeyError::new_err(format!("`{}` has no field `{field}`", self.def())))
    }
}

#[pymethods]
impl Record {
    fn __getitem__<'py>(&self, py: Python<'py>, field: &str) -> Object<'py> {
        convert(py, &self.description, self.required(field, self.def().get(field))?)
    }

    fn __contains__(&self, field: &str) -> bool {
        self.def().get(field).is_some()
    }

    fn __len__(&self) -> usize {
        self.def().fields().count()
    }

    /// A def without fields, such as `ins`, is still a value.
    fn __bool__(&self) -> bool {
        true
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.keys())?.try_iter()
    }

    fn __eq__(&self, other: &Record) -> bool {
        Arc::ptr_eq(&self.description, &other.description) && self.number == other.number
    }

    fn __hash__(&self) -> usize {
        self.number
    }

    fn __str__(&self) -> Cow<'_, str> {
        self.name()
    }

    fn __repr__(&self) -> String {
        let class = self.def().classes().last().map_or(String::new(), |class| format!(" : {class}"));
        format!("<def {}{class}>", self.def())
    }

    #[getter]
    fn name(&self) -> Cow<'_, str> {
        self.def().name()
    }

    #[getter]
    fn is_anonymous(&self) -> bool {
        self.def().is_anonymous()
    }

    #[getter]
    fn classes(&self) -> Vec<&str> {
        self.def().classes()
    }

    #[getter]
    fn place<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.def().place().to_python(py)
    }

    fn is_a(&self, class_name: &str) -> bool {
        self.def().is_a(class_name)
    }

    #[pyo3(signature = (field, default = None))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        field: &str,
        default: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.def().get(field).map(|value| convert(py, &self.description, value)).transpose()?.or(default))
    }

    fn keys(&self) -> Vec<&str> {
        self.def().fields().map(|(name, _)| name).collect()
    }

    fn items<'py>(&self, py: Python<'py>) -> PyResult<Vec<(&str, Bound<'py, PyAny>)>> {
        self.def().fields().map(|(name, value)| Ok((name, convert(py, &self.description, value)?))).collect()
    }

    fn type_of(&self, field: &str) -> PyResult<String> {
        self.required(field, self.def().type_of(field))
    }

    fn place_of<'py>(&self, py: Python<'py>, field: &str) -> Object<'py> {
        self.required(field, self.def().place_of(field))?.to_python(py)
    }
}
