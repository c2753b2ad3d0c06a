//! A whole protocol, ready to be run, checked and drawn.

use std::any::Any;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use kompics::{Component, Provides, Scope, Uses};

use crate::{Algorithm, Layers, Model, Property, Request, Scripted, Specification, Verb};

/// An algorithm with the layers under it, its system model, and the properties to judge it by.
/// Simulated runs, searches and real runs all start from one.
#[derive(Clone)]
pub struct Stack(Arc<Definition>);

#[derive(Clone)]
struct Definition {
    name: &'static str,
    title: &'static str,
    model: Model,
    specification: &'static Specification,
    properties: Vec<Property>,
    verbs: &'static [Verb],
    patience: u32,
    group_sizes: RangeInclusive<usize>,
    most_requests: Option<usize>,
    has_leaders: bool,
    substitutes: Vec<Stack>,
    assemble: Arc<dyn Fn(&mut Layers) -> Top + Send + Sync>,
}

/// The top port of an assembled [`Stack`].
pub struct Top {
    port: Box<dyn Any + Send + Sync>,
    request: fn(&Top, &mut Scope, Request),
    attend: fn(&Top, &mut Layers),
}

impl Top {
    fn new<P: Scripted>(port: Uses<P>) -> Self {
        fn port_of<P: 'static>(top: &Top) -> Uses<P> {
            top.port().expect("it was made from this port")
        }
        Self {
            port: Box::new(port),
            request: |top, cx, request| P::request(cx, port_of(top), request),
            attend: |top, layers| P::attend(layers, port_of(top)),
        }
    }

    /// Carries out a script's request.
    pub fn request(&self, cx: &mut Scope, request: Request) {
        (self.request)(self, cx, request);
    }

    /// The port, if it is a `P`.
    pub fn port<P: 'static>(&self) -> Option<Uses<P>> {
        self.port.downcast_ref().copied()
    }
}

/// A stack was to stand in for an abstraction that it does not implement.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{stack}` implements `{implements}`, not `{wanted}`")]
pub struct SwapError {
    stack: &'static str,
    implements: &'static str,
    wanted: String,
}

impl Stack {
    /// The stack of an [`Algorithm`].
    pub fn of<A: Algorithm<Port: Scripted>>() -> Self {
        Self::new(A::NAME, A::MODEL, A::assemble)
    }

    /// The stack of any component that provides a scripted abstraction. `assemble` makes it, and
    /// gets the ports that it uses from [`Layers::uses`].
    pub fn new<P: Scripted, C: Component>(
        name: &'static str,
        model: Model,
        assemble: impl Fn(Provides<P>, &mut Layers) -> C + Send + Sync + 'static,
    ) -> Self {
        Self::wired(name, model, move |port, layers| {
            layers.composite(|layers| assemble(port, layers));
        })
    }

    /// The stack of an abstraction that `implement` provides in any way that it likes.
    pub fn wired<P: Scripted>(
        name: &'static str,
        model: Model,
        implement: impl Fn(Provides<P>, &mut Layers) + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Definition {
            name,
            title: "",
            model,
            specification: P::SPECIFICATION,
            properties: P::SPECIFICATION.properties.to_vec(),
            verbs: P::VERBS,
            patience: 30,
            group_sizes: 2..=5,
            most_requests: None,
            has_leaders: false,
            substitutes: Vec::new(),
            assemble: Arc::new(move |layers| Top::new(layers.layer(name, model, &implement))),
        }))
    }

    fn edit(mut self, change: impl FnOnce(&mut Definition)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// Gives it a line of description for lists, such as its name and number in the book.
    pub fn titled(self, title: &'static str) -> Self {
        self.edit(|stack| stack.title = title)
    }

    /// Adds a property of its top layer.
    pub fn with_property(self, property: Property) -> Self {
        self.edit(|stack| stack.properties.push(property))
    }

    /// Judges its top layer by another abstraction's properties, in place of its own.
    pub fn against(self, specification: &'static Specification) -> Self {
        self.edit(|stack| stack.properties = specification.properties.to_vec())
    }

    /// Judges its top layer by one of its properties alone.
    ///
    /// # Panics
    /// If it has none with this id.
    pub fn only(self, id: &str) -> Self {
        assert!(self.properties().iter().any(|p| p.id == id), "{} has no {id}", self.name());
        self.edit(|stack| stack.properties.retain(|property| property.id == id))
    }

    /// Judges its top layer by all its properties but those with this id.
    pub fn without(self, id: &str) -> Self {
        self.edit(|stack| stack.properties.retain(|property| property.id != id))
    }

    /// Puts it under another system model, to see which of its assumptions it needs.
    pub fn under(self, model: Model) -> Self {
        self.edit(|stack| stack.model = model)
    }

    /// Sets the longest calm phase, in [reliable round trips](crate::Timing::reliable_round_trip).
    /// Four more are allowed for each process. Default: 30.
    pub fn with_patience(self, round_trips: u32) -> Self {
        self.edit(|stack| stack.patience = round_trips)
    }

    /// Sets the numbers of processes that a search chooses from. Default: 2 to 5.
    ///
    /// # Panics
    /// If the range is empty or includes zero.
    pub fn with_processes(self, sizes: RangeInclusive<usize>) -> Self {
        assert!(!sizes.is_empty() && !sizes.contains(&0), "a group has at least one process");
        self.edit(|stack| stack.group_sizes = sizes)
    }

    /// Sets the most requests in a search's workloads, for a stack that takes many to reach its
    /// interesting states.
    pub fn with_requests(self, most: usize) -> Self {
        self.edit(|stack| stack.most_requests = Some(most.max(1)))
    }

    /// Says that its top layer indicates `trust` when a process is elected, and answers requests with
    /// verbs that end in `return`. A search then also strikes one leader after another.
    pub fn with_leaders(self) -> Self {
        self.edit(|stack| stack.has_leaders = true)
    }

    /// Uses `substitute` for every lower layer of the named abstraction, and takes on the
    /// assumptions of its model.
    pub fn with_layer(self, abstraction: &str, substitute: Stack) -> Result<Self, SwapError> {
        let implements = substitute.specification().name;
        if implements != abstraction {
            let (stack, wanted) = (substitute.name(), abstraction.to_string());
            return Err(SwapError { stack, implements, wanted });
        }
        Ok(self.edit(|stack| {
            stack.model = stack.model.and(substitute.model());
            stack.substitutes.retain(|earlier| earlier.specification().name != implements);
            stack.substitutes.push(substitute);
        }))
    }

    /// Its name, such as `lazy-rb`.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// Its line of description, which may be empty.
    pub fn title(&self) -> &'static str {
        self.0.title
    }

    /// Its system model.
    pub fn model(&self) -> Model {
        self.0.model
    }

    /// The abstraction that it implements.
    pub fn specification(&self) -> &'static Specification {
        self.0.specification
    }

    /// What its top layer is judged by.
    pub fn properties(&self) -> &[Property] {
        &self.0.properties
    }

    /// The requests that scripts can make of it.
    pub fn verbs(&self) -> &'static [Verb] {
        self.0.verbs
    }

    /// The numbers of processes that a search chooses from.
    pub fn group_sizes(&self) -> RangeInclusive<usize> {
        self.0.group_sizes.clone()
    }

    /// The most requests in a search's workloads, if it has [set](Self::with_requests) that.
    pub fn most_requests(&self) -> Option<usize> {
        self.0.most_requests
    }

    /// Whether it has [said](Self::with_leaders) that it has leaders.
    pub fn has_leaders(&self) -> bool {
        self.0.has_leaders
    }

    /// The stacks that stand in for its lower layers.
    pub fn substitutes(&self) -> &[Stack] {
        &self.0.substitutes
    }

    pub(crate) fn patience(&self, processes: usize) -> u32 {
        self.0.patience.saturating_add(u32::try_from(4 * processes).unwrap_or(u32::MAX))
    }

    /// Creates its layers in one process, for a script to drive.
    pub fn assemble(&self, layers: &mut Layers) -> Top {
        let top = self.assemble_unattended(layers);
        (top.attend)(&top, layers);
        top
    }

    pub(super) fn assemble_unattended(&self, layers: &mut Layers) -> Top {
        layers.site.substitutes.extend(self.0.substitutes.iter().cloned());
        (self.0.assemble)(layers)
    }
}

impl fmt::Debug for Stack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Stack({})", self.name())
    }
}
