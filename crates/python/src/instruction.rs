//! One instruction, whose members are worked out when they are read.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use api::internal::instruction_at;
use api::public as td;
use pyo3::prelude::*;

use crate::Shared;
use crate::data::{Data, Object, checked};
use crate::record::Record;

#[pyclass(frozen, module = "tdforge")]
pub struct Instruction {
    description: Shared,
    index: usize,
}

impl Instruction {
    pub fn new(description: &Shared, index: usize) -> Instruction {
        Instruction { description: Arc::clone(description), index }
    }

    fn own(&self) -> td::Instruction<'_> {
        instruction_at(self.description.records(), self.index)
    }

    fn with_condition<T>(&self, py: Python, read: impl FnOnce(&td::Condition) -> T) -> PyResult<Option<T>> {
        Ok(checked(py, self.own().condition())?.as_ref().map(read))
    }
}

#[pymethods]
impl Instruction {
    fn __repr__(&self) -> String {
        format!("<instruction {} {:?}>", self.own(), self.own().assembly())
    }

    fn __eq__(&self, other: &Instruction) -> bool {
        Arc::ptr_eq(&self.description, &other.description) && self.index == other.index
    }

    fn __hash__(&self) -> usize {
        self.index
    }

    #[getter]
    fn name(&self) -> Cow<'_, str> {
        self.own().name()
    }

    #[getter]
    fn record(&self) -> Record {
        Record::new(&self.description, self.own().record())
    }

    #[getter]
    fn opcode(&self) -> usize {
        self.own().opcode()
    }

    #[getter]
    fn assembly(&self) -> String {
        self.own().assembly()
    }

    #[getter]
    fn mnemonic(&self) -> String {
        self.own().mnemonic()
    }

    #[getter]
    fn size(&self) -> i64 {
        self.own().size()
    }

    #[getter]
    fn is_pseudo(&self) -> bool {
        self.own().is_pseudo()
    }

    #[getter]
    fn is_variadic(&self) -> bool {
        self.own().is_variadic()
    }

    #[getter]
    fn operands<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.own().operands().to_python(py)
    }

    #[getter]
    fn encoding<'py>(&self, py: Python<'py>) -> Object<'py> {
        checked(py, self.own().encoding())?.to_python(py)
    }

    #[getter]
    fn encodings<'py>(&self, py: Python<'py>) -> Object<'py> {
        checked(py, self.own().encodings())?.to_python(py)
    }

    #[getter]
    fn flags(&self, py: Python) -> PyResult<Vec<&'static str>> {
        checked(py, py.detach(|| self.own().flags()))
    }

    #[getter]
    fn condition(&self, py: Python) -> PyResult<Option<String>> {
        self.with_condition(py, td::Condition::to_string)
    }

    #[getter]
    fn features(&self, py: Python) -> PyResult<Vec<String>> {
        let names = |condition: &td::Condition| condition.features().into_iter().map(Into::into).collect();
        Ok(self.with_condition(py, names)?.unwrap_or_default())
    }

    fn is_available(&self, py: Python, features: HashSet<String>) -> PyResult<bool> {
        Ok(self
            .with_condition(py, |condition| condition.holds(&|name| features.contains(name)))?
            .unwrap_or(true))
    }
}
