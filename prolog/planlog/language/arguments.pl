:- module(planlog_arguments, [arguments//3]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Hold an op's arguments against its shape, and bring them to their normal form

The nonterminals here describe a list of notes, which is empty for most steps:

  - fault(At, Culprit, Reason), where At is the way from the culprit up to the arguments
  - expression, for each expression
  - use(At, Name, Fields, Shape), for each input that an expression takes
*/

:- use_module(leaves).
:- use_module(objects).
:- use_module(shapes).

%!  arguments(+Op:atom, +Written, -Normal)// is det.

arguments(Op, Written, Normal) -->
    { shape(Op, Definition) },
    defined(Definition, Op, Written, Normal, []).

value(Shape, Written, Normal, At) -->
    { shape(Shape, Definition) },
    (   { Written = {"expr": Expression}, \+ has_shorthand(Definition, Shape) }
    ->  { Normal = {"expr": Checked} },
        ( { written_out(Definition) } -> [fault(At, Written, whole_expression)] ; [expression] ),
        expression(Expression, Checked, [], Shape, ["expr"|At])
    ;   defined(Definition, Shape, Written, Normal, At)
    ).

% The term spelling gives these item by item, so it has no place for an expression of the whole.
written_out(set(_)).
written_out(tuple(_)).
written_out(mapping(_)).

has_shorthand(object(_, _), Shape) :-
    shorthand(Shape, _).
has_shorthand(choice(Shapes), _) :-
    memberchk(file, Shapes).

defined(object(Required, Optional), Shape, Written, Normal, At) -->
    !,
    (   { shorthand(Shape, Key), stands_alone(Written) }
    ->  { memberchk(Key:Inner, Required), Normal = {Key: Value} },
        value(Inner, Written, Value, At)
    ;   { object_members(Written, Members) ; Shape == span, Written = 'Late'(Late), object_members(Late, Members) }
    ->  fields(Members, object(Shape, Required, Optional), At, [], Seen, Fields),
        absent(Required, Seen, Shape, Written, At),
        { members_object(Fields, Normal) },
        ( { conflict(Shape, Fields, Reason) } -> [fault(At, Written, Reason)] ; [] )
    ;   mismatch(Shape, Written, Normal, At)
    ).
defined(choice(Shapes), Shape, Written, Normal, At) -->
    !,
    (   { chosen(Shapes, Written, Chosen) }
    ->  value(Chosen, Written, Normal, At)
    ;   mismatch(Shape, Written, Normal, At)
    ).
defined(list(Item, Least), Shape, Written, Normal, At) -->
    !,
    (   { Written = {"argv": Argv}, is_list(Argv) }
    ->  value(Shape, Argv, Normal, ["argv"|At])
    ;   { Written = {"argv": {"expr": Expression}} }
    ->  value(Shape, {"expr": Expression}, Normal, ["argv"|At])
    ;   { is_list(Written), length(Written, Length), Length >= Least }
    ->  items(Written, value(Item), 0, Normal, At),
        ( { Normal = [""|_] } -> [fault([0|At], "", no_program)] ; [] )
    ;   { leaf(text(name), Written, ok(Word)) }
    ->  { Normal = [Word] },
        ( { one_word(Word) } -> [] ; [fault(At, Written, shell_string(Word))] )
    ;   mismatch(Shape, Written, Normal, At)
    ).
defined(set(Item), _, Written, Normal, At) -->
    { is_list(Written) },
    !,
    items(Written, value(Item), 0, Items, At),
    { sort(Items, Normal) }.
defined(tuple([First, Second]), Shape, [Left, Right], [From, To], At) -->
    !,
    value(First, Left, From, [0|At]),
    value(Second, Right, To, [1|At]),
    ( { conflict(Shape, [From, To], Reason) } -> [fault(At, Right, Reason)] ; [] ).
defined(mapping(Item), _, Written, Normal, At) -->
    { object_members(Written, Members) },
    !,
    variable_names(Members, At),
    entries(Members, value(Item), Written, Normal, At).
defined(data, _, Written, Normal, At) -->
    { plain(Written, Value), ( is_list(Value) ; object_members(Value, Members) ) },
    !,
    (   { too_deep(At) }
    ->  { Normal = null }, [fault(At, Written, too_deep)]
    ;   { is_list(Value) }
    ->  items(Value, value(data), 0, Normal, At)
    ;   entries(Members, value(data), Written, Normal, At)
    ).
defined(text(any), Shape, 'Late'(Result), Normal, At) -->
    { object_value(Result, "path", _), object_value(Result, "text", Text) },
    !,
    value(Shape, Text, Normal, At).
defined(text(Rule), _, 'Partial'(_), null, At) -->
    { Rule == any ; At = ["link"|_] },
    !,
    [fault(At, null, partial_text)].
defined(text(any), Shape, {"literal": Text}, Normal, At) -->
    !,
    value(Shape, Text, Normal, ["literal"|At]).
defined(Definition, Shape, Written, Normal, At) -->
    (   { leaf(Definition, Written, Result) }
    ->  (   { Result = ok(Normal) }
        ->  []
        ;   { Result = bad(Why), Normal = null },
            [fault(At, Written, bad(Why, Shape))]
        )
    ;   mismatch(Shape, Written, Normal, At)
    ).

mismatch(Shape, Written, null, At) -->
    [fault(At, Written, expected(Shape))].

% With the levels around a step's arguments, deeper data could not be printed within the limit on nesting.
too_deep(At) :-
    length(At, Depth),
    Depth > 58.

stands_alone({"expr": _}) :- !.
stands_alone(Written) :-
    plain(Written, Value),
    atomic(Value),
    Value \== {},
    Value \== [].

% A late value is never taken for an object with a meaning of its own, nor for the scope `all`.
chosen([Shape|Shapes], Written, Chosen) :-
    shape(Shape, Definition),
    (   suits(Definition, Shape, Written)
    ->  Chosen = Shape
    ;   chosen(Shapes, Written, Chosen)
    ).

suits(object(Required, _), Shape, Written) :-
    (   shorthand(Shape, _)
    ->  ( Written = {_} -> true ; stands_alone(Written) )
    ;   ( Required = [Key:_] -> true ; Required = [_, Key:_] ),
        object_value(Written, Key, _)
    ).
suits(words(Words), Shape, Written) :-
    ( Shape == everything -> Word = Written ; plain(Written, Word) ),
    memberchk(Word, Words).
suits(set(_), _, Written) :-
    is_list(Written).
suits(boolean, _, Written) :-
    leaf(boolean, Written, _).
suits(text(_), _, Written) :-
    ( stands_alone(Written) ; Written = 'Late'(_) ; Written = {"literal": _} ),
    !.

fields([], _, _, Seen, Seen, []) -->
    [].
fields([Name:Written|Members], Object, At, Seen0, Seen, Fields) -->
    { Object = object(Shape, Required, Optional),
      ( key_alias(Shape, Name, Key) -> true ; Key = Name )
    },
    (   { memberchk(Key, Seen0) }
    ->  [fault([key(Name)|At], Written, repeated_key(Key))],
        { Fields = Rest, Seen1 = Seen0 }
    ;   { memberchk(Key:Inner, Required) }
    ->  value(Inner, Written, Normal, [Name|At]),
        { Fields = [Key:Normal|Rest], Seen1 = [Key|Seen0] }
    ;   { memberchk(Key:Inner, Optional) }
    ->  ( { Written == null } -> { Normal = null } ; value(Inner, Written, Normal, [Name|At]) ),
        { ( ( Normal == null ; key_default(Shape, Key, Normal) ) -> Fields = Rest
          ; Fields = [Key:Normal|Rest]
          ),
          Seen1 = [Key|Seen0]
        }
    ;   [fault([key(Name)|At], Written, unknown_key(Shape, Name))],
        { Fields = Rest, Seen1 = Seen0 }
    ),
    fields(Members, Object, At, Seen1, Seen, Rest).

absent([], _, _, _, _) -->
    [].
absent([Key:_|Required], Seen, Shape, Written, At) -->
    ( { memberchk(Key, Seen) } -> [] ; [fault(At, Written, missing_key(Shape, Key))] ),
    absent(Required, Seen, Shape, Written, At).

items([], _, _, [], _) -->
    [].
items([Written|Items], Check, Index, [Normal|Normals], At) -->
    call(Check, Written, Normal, [Index|At]),
    { Next is Index + 1 },
    items(Items, Check, Next, Normals, At).

variable_names([], _) -->
    [].
variable_names([Key:_|Members], At) -->
    ( { variable_name(Key) } -> [] ; [fault([key(Key)|At], Key, variable_name)] ),
    variable_names(Members, At).

% A late object that looks like an expression is answered as a literal, so that it stays data.
entries(Members, Check, Written, Normal, At) -->
    distinct_keys(Members, At),
    each_entry(Members, Check, Checked, At),
    { members_object(Checked, Object),
      ( Written = 'Late'({"expr": _}) -> Normal = {"expr": {"literal": Object}} ; Normal = Object )
    }.

each_entry([], _, [], _) -->
    [].
each_entry([Key:Written|Members], Check, [Key:Normal|Checked], At) -->
    call(Check, Written, Normal, [Key|At]),
    each_entry(Members, Check, Checked, At).

distinct_keys(Members, At) -->
    { sort(1, @=<, Members, Sorted) },
    repeats(Sorted, At).

repeats([Key:_, Key:Again|Members], At) -->
    !,
    [fault([key(Key)|At], Again, repeated_key(Key))],
    repeats(Members, At).
repeats([_|Members], At) -->
    !,
    repeats(Members, At).
repeats([], _) -->
    [].

%   expression(+Written, -Normal, +Fields, +Shape, +At)//
%
%   Fields are taken from the expression's value, innermost first, and what is left must have the Shape.

expression(Written, null, _, _, At) -->
    { too_deep([0|At]) },
    !,
    [fault(At, Written, too_deep)].
expression({"input": Written}, {"input": Name}, Fields, Shape, At) -->
    { Written \= 'Late'(_), leaf(text(name), Written, ok(Name)) },
    !,
    [use(["input"|At], Name, Fields, Shape)].
expression({"field": [Inner, Written]}, {"field": [Normal, Key]}, Fields, Shape, At) -->
    { leaf(integer(0), Written, ok(Key)) ; leaf(text(any), Written, ok(Key)) },
    !,
    expression(Inner, Normal, [Key|Fields], Shape, [0, "field"|At]).
expression({"literal": Written}, {"literal": Normal}, _, _, At) -->
    !,
    literal(Written, Normal, ["literal"|At]).
expression({"list": Written}, {"list": Normal}, _, _, At) -->
    { is_list(Written) },
    !,
    items(Written, part, 0, Normal, ["list"|At]).
expression({"object": Written}, {"object": Normal}, _, _, At) -->
    { object_members(Written, Members) },
    !,
    entries(Members, part, Written, Normal, ["object"|At]).
expression(Written, Normal, _, _, At) -->
    mismatch(expression, Written, Normal, At).

part(Written, Normal, At) -->
    expression(Written, Normal, [], data, At).

% Data in which nothing is an expression.
literal(Written, Normal, At) -->
    (   { too_deep(At), \+ leaf(data, Written, _) }
    ->  { Normal = null }, [fault(At, Written, too_deep)]
    ;   { is_list(Written) }
    ->  items(Written, literal, 0, Normal, At)
    ;   { object_members(Written, Members) }
    ->  entries(Members, literal, Written, Normal, At)
    ;   defined(data, data, Written, Normal, At)
    ).
