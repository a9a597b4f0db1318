//! The operators that a class can define, and their metamethods.

/// What a script can do with an object, beside using its members.
///
/// The function gets the operands in the order in which they are written, so the object may come
/// second, as in `2 * v`. Give one overload for each pair of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operator {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`
    Div,
    /// `a % b`
    Mod,
    /// `a ^ b`
    Pow,
    /// `-a`
    Neg,
    /// `a .. b`
    Concat,
    /// `#a`
    Len,
    /// `a == b`, asked only of two different live objects whose classes share this function.
    Eq,
    /// `a < b`
    Lt,
    /// `a <= b`
    Le,
    /// `a(...)`
    Call,
    /// `tostring(a)`
    ToString,
    /// `a[key]`, for a key that names no member. As with a property, a table or an object that is
    /// made for the result is read-only, since a write to it would be lost.
    Index,
    /// `a[key] = value`, for a key that names no member.
    NewIndex,
    /// `pairs(a)`. The function returns a map or a list, whose entries the loop then gets. Or it
    /// returns an iterator function, with its state and first key, as `pairs` itself does.
    Pairs,
    /// `table.insert(a, ...)`, with all of its arguments.
    Insert,
    /// `table.remove(a, ...)`, with all of its arguments.
    Remove,
}

impl Operator {
    pub(super) fn metamethod(self) -> &'static str {
        match self {
            Operator::Add => "__add",
            Operator::Sub => "__sub",
            Operator::Mul => "__mul",
            Operator::Div => "__div",
            Operator::Mod => "__mod",
            Operator::Pow => "__pow",
            Operator::Neg => "__unm",
            Operator::Concat => "__concat",
            Operator::Len => "__len",
            Operator::Eq => "__eq",
            Operator::Lt => "__lt",
            Operator::Le => "__le",
            Operator::Call => "__call",
            Operator::ToString => "__tostring",
            Operator::Index => "__index",
            Operator::NewIndex => "__newindex",
            Operator::Pairs => "__pairs",
            Operator::Insert => "__insert",
            Operator::Remove => "__remove",
        }
    }
}
