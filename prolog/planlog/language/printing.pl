:- module(planlog_printing, [op_tree/3]).
:- encoding(utf8).

/** <module> From normal arguments back to the shortest term that spells them

The inverse of term_forms.pl, by the same templates. A string is printed as an atom, and prose(String) in double quotes.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2, selectchk/3]).
:- use_module(objects).
:- use_module(shapes).

%!  op_tree(+Op:string, +Arguments, -Tree) is det.
%
%   A tree is node(Kind, Value, Parts), with the kinds of Python's Term.

op_tree(Name, Arguments, Tree) :-
    atom_string(Op, Name),
    once(printed(Op, Arguments, Term)),
    tree(Term, Tree).

printed(sync_remote, Arguments, sync_remote(Term)) :-
    object_members(Arguments, Members),
    memberchk("op":Op, Members),
    findall(Name,
            ( member(Key-Leaf-Name, ["remote"-L-L, "branch"-L-L, "tag"-L-tag(L)]),
              memberchk(Key:Value, Members),
              leaf(Value, Leaf)
            ),
            Names),
    (   Names == []
    ->  leaf(Op, Action)
    ;   atom_string(Functor, Op),
        Action =.. [Functor|Names]
    ),
    (   memberchk("hooks":Hooks, Members)
    ->  ( memberchk(Hooks-Option, [true-"hooks", false-"no_hooks"]) -> true ; leaf(Hooks, Late), Option = hooks(Late) ),
        Term = op(Action, [Option])
    ;   Term = Action
    ).
printed(delegate, Arguments, delegate(Task, Terms)) :-
    object_value(Arguments, "task", Text),
    object_value(Arguments, "caps", Capabilities),
    prose(Text, Task),
    maplist(capability, Capabilities, Terms).
printed(tool, Arguments, Term) :-
    \+ object_value(Arguments, "value", _),
    Arguments = {Members},
    printed(tool, {"value": null, Members}, Term).
printed(data, Value, Term) :- data(Value, live, Term).
printed(_, {"expr": E}, Term) :- leaf({"expr": E}, Term).
printed(Shape, {"path": "all"}, path("all")) :- shape(Shape, choice([everything|_])).
printed(Shape, Value, Term) :-
    shape(Shape, Definition),
    defined(Definition, Shape, Value, Term).

defined(object(_, _), Shape, Object, Term) :-
    !,
    object_members(Object, Members),
    template(Shape, Template),
    phrase(filled(Template, Shape, Members, []), [Term]).
defined(choice(Shapes), _, Value, Term) :-
    !,
    member(Shape, Shapes),
    printed(Shape, Value, Term).
defined(_, Shape, Value, Term) :-
    Value \= {_},
    ( memberchk(Shape, [file_text, phrase]) -> prose(Value, Term) ; leaf(Value, Term) ).

% The terms for a template, without its optional wrappers. It uses up those of the Members that it names.
filled(Key, Shape, Members, Rest) -->
    { string(Key) },
    !,
    { selectchk(Key:Value, Members, Rest), key_shape(Shape, Key, Inner), once(printed(Inner, Value, Term)) },
    ( { shape(Inner, tuple(_)), Term = [Left, Right] } -> [Left, Right] ; [Term] ).
filled(optional(Call), Shape, Members, Rest) -->
    !,
    { arg(1, Call, Template) },
    filled(Template, Shape, Members, Rest).
filled(either(_, Templates), Shape, Members, Rest) -->
    !,
    { member(Template, Templates) },
    filled(Template, Shape, Members, Rest).
filled(dict(Tag), _, Members, []) -->
    !,
    { atom_string(Tag, Name), maplist(pair(":", leaf), Members, Pairs) },
    [dict(Name, Pairs)].
filled([_|_], Op, Members, Rest) -->
    !,
    { findall(Term, ( option(Op, Option), option_term(Option, Members, Term) ), Terms),
      shape(Op, object(Required, _)),
      findall(Key:Value, ( member(Key:Value, Members), memberchk(Key:_, Required) ), Rest)
    },
    [Terms].
filled(Call, Shape, Members, Rest) -->
    { Call =.. [Name|Templates], phrase(all_filled(Templates, Shape, Members, Rest), Terms), Term =.. [Name|Terms] },
    [Term].

all_filled([], _, Members, Members) -->
    [].
all_filled([Template|Templates], Shape, Members, Rest) -->
    filled(Template, Shape, Members, Later),
    all_filled(Templates, Shape, Later, Rest).

option_term(Option, Members, Term) :-
    ( atom(Option) -> Name = Option, atom_string(Name, Slot) ; Option =.. [Name, Slot] ),
    ( Slot = each(Key) -> true ; Key = Slot ),
    memberchk(Key:Value, Members),
    (   Value == true
    ->  atom(Option), Term = Key
    ;   atom(Option)
    ->  \+ ( option(_, Other), Other =.. [Name, _] ), leaf(Value, Leaf), Term =.. [Name, Leaf]
    ;   Slot = each(_), object_members(Value, Entries)
    ->  member(Entry:Item, Entries), leaf(Item, Leaf), Term =.. [Name, Entry, Leaf]
    ;   ( Slot = each(_) -> member(Item, Value) ; Item = Value ), leaf(Item, Leaf), Term =.. [Name, Leaf]
    ).

leaf({"expr": E}, expr(Term)) :- !, expression(E, Term).
leaf(Values, Terms) :- is_list(Values), !, maplist(leaf, Values, Terms).
leaf(Value, Value).

prose(Value, Term) :- ( string(Value) -> Term = prose(Value) ; leaf(Value, Term) ).

capability(Text, tool(Name)) :- string(Text), !, sub_string(Text, 5, _, 1, Name).
capability(Value, Term) :- leaf(Value, Term).

expression({"input": Name}, input(Name)).
expression({"field": [E, Key]}, field(Inner, Key)) :- expression(E, Inner).
expression({"literal": V}, literal(Value)) :- data(V, inert, Value).
expression({"list": Es}, list(Items)) :- maplist(expression, Es, Items).
expression({"object": Object}, object(Pairs)) :- pairs(Object, "-", expression, Pairs).

data({"expr": E}, live, Term) :- !, leaf({"expr": E}, Term).
data(Values, Mode, Terms) :- is_list(Values), !, maplist(datum(Mode), Values, Terms).
data(Object, Mode, Dict) :- dict("data", datum(Mode), Object, Dict), !.
data(Value, _, Term) :- prose(Value, Term).

datum(Mode, Value, Term) :- data(Value, Mode, Term).

dict(Tag, Form, Object, dict(Tag, Pairs)) :- pairs(Object, ":", Form, Pairs).

pairs(Object, Sign, Form, Pairs) :-
    object_members(Object, Members),
    maplist(pair(Sign, Form), Members, Pairs).

pair(Sign, Form, Key:Value, pair(Sign, Key, Term)) :-
    once(call(Form, Value, Term)).

tree(Text, node("name", Text, [])) :- string(Text), !.
tree(prose(Text), node("text", Text, [])) :- !.
tree(Items, node("list", "", Trees)) :- is_list(Items), !, maplist(tree, Items, Trees).
tree(Constant, node("number", Constant, [])) :- atomic(Constant), !.
tree(dict(Tag, Pairs), node("dict", Tag, Trees)) :- !, maplist(tree, Pairs, Trees).
tree(pair(Sign, Key, Value), node("pair", Sign, Trees)) :- !, maplist(tree, [Key, Value], Trees).
tree(Term, node("compound", Name, Trees)) :-
    Term =.. [Functor|Arguments],
    atom_string(Functor, Name),
    maplist(tree, Arguments, Trees).
