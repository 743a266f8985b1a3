:- module(planlog_terms, [term_steps/2]).
:- encoding(utf8).

/** <module> A plan as an ordinary term

This is the frame around the steps: the short form and the graph form. The steps themselves go to language.pl, in the shape
in which Lark's reader sends them there. A term is only taken apart, and never called.
*/

:- use_module(library(apply), [foldl/4, foldl/5, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, nth0/3, select/3]).
:- use_module('../language/language', [plan_reading/2]).
:- use_module('../language/objects', [members_object/2]).
:- use_module('../language/order', [indexed/2, slot/3]).

max_steps(100_000).
max_depth(64).

%!  term_steps(@Plan, -Result) is det.
%
%   Result is faults(Errors), with an error(Kind, Step, Message) for each, or steps(Steps) in the order that they run. Each
%   is step{id, op, args, requires, sources, inputs}, where `requires` and `sources` are places in that order, from 0.

term_steps(Plan, Result) :-
    catch(( frame(Plan, Entries, Dependencies, Obliged), checked(Entries, Dependencies, Obliged, Result) ),
          plan_fault(Kind, Step, Message),
          Result = faults([error(Kind, Step, Message)])).

frame(Plan, _, _, _) :-
    var(Plan),
    !,
    written(Plan, 0, none, _).
frame([Only], Entries, Dependencies, Obliged) :-
    is_graph(Only),
    !,
    frame(Only, Entries, Dependencies, Obliged).
frame(Plan, Entries, null, []) :-
    is_list(Plan),
    !,
    counted(Plan),
    foldl(short_step, Plan, Entries, 1, _).
frame(Plan, Entries, Dependencies, Obliged) :-
    is_graph(Plan),
    !,
    compound_name_arguments(Plan, _, Parts),
    foldl(graph_part, [steps, depends_on, obligations], [Steps, Needs, Obligations], Parts, Left),
    ( Left == [] -> true ; malformed(none, "A plan_graph has steps([...]), depends_on([...]) and obligations([...]), once each.") ),
    counted(Steps),
    maplist(graph_step, Steps, Entries),
    maplist(dependency, Needs, Dependencies),
    maplist(obligation, Obligations, Obliged).
frame(_, _, _, _) :-
    malformed(none, "A plan is a list of steps, such as [delete(x)], or a plan_graph(...).").

is_graph(Term) :-
    compound(Term),
    compound_name_arity(Term, plan_graph, _).

counted(Steps) :-
    length(Steps, Count),
    max_steps(Most),
    (   Count =:= 0 -> malformed(none, "The plan has no steps.")
    ;   Count > Most -> fault(limit_exceeded, none, "The plan has more than ~D steps.", [Most])
    ;   true
    ).

short_step(Term, entry(Id, Id, Op, Written), Number, Next) :-
    (   is_a(_ = _, Term)
    ->  Term = (Name = Step), name_text(Name, none, Id)
    ;   Step = Term, atomics_to_string([s, Number], Id)
    ),
    op_term(Step, Id, 0, Op, Written),
    Next is Number + 1.

graph_part(Name, Items, Parts, Left) :-
    (   select(Part, Parts, Left), compound(Part), compound_name_arguments(Part, Name, [Items]), is_list(Items)
    ->  true
    ;   Items = [], Left = Parts
    ).

graph_step(Term, entry(Id, Bind, Op, Written)) :-
    (   is_a(step(_, _, _, _), Term) -> Term = step(Name, Label, Step, Bound)
    ;   is_a(step(_, _, _), Term) -> Term = step(Name, Label, Step), Bound = Name
    ;   malformed(none, "A step is step(Id, Op, Term, Bind).")
    ),
    name_text(Name, none, Id),
    name_text(Bound, Id, Bind),
    op_term(Step, Id, 4, Op, Written),
    ( name_text(Label, Id, Op) -> true ; malformed(Id, "The step's op is not the name of its term.") ).

dependency(Term, Id-Ids) :-
    (   is_a(depends_on(_, _), Term), Term = depends_on(Name, Names), is_list(Names)
    ->  maplist(plan_name, [Name|Names], [Id|Ids])
    ;   malformed(none, "A dependency names a step and a list of steps, like depends_on(b, [a]).")
    ).

obligation(Term, Id) :-
    (   member(Form, [obligation(step:Name, satisfies:Met), obligation(satisfies:Met, step:Name)]),
        is_a(Form, Term)
    ->  Term = Form, maplist(plan_name, [Name, Met], [Id, _])
    ;   malformed(none, "An obligation names a step and a requirement, like obligation(step:a, satisfies:r1).")
    ).

op_term(Term, Id, Depth, Op, Written) :-
    written(Term, Depth, Id, Written),
    (   is_graph(Term) -> malformed(Id, "A plan_graph is a whole plan, but there is more beside it.")
    ;   atom(Term) -> atom_string(Term, Op)
    ;   compound(Term), \+ is_dict(Term), compound_name_arity(Term, Name, _), is_word(Name) -> atom_string(Name, Op)
    ;   malformed(Id, "A step is one op with its arguments, like delete(x).")
    ).

plan_name(Term, Text) :-
    name_text(Term, none, Text).

name_text(Term, Step, Text) :-
    written(Term, 0, Step, _),
    (   ( atom(Term) ; string(Term) ), atom_string(Term, Filled), Filled \== ""
    ->  Text = Filled
    ;   malformed(Step, "A name must be text that is not empty.")
    ).

% Unlike unification, this binds no variable of the plan's.
is_a(Form, Term) :-
    subsumes_term(Form, Term).

written(Term, _, Step, _) :-
    var(Term),
    !,
    fault(syntax_error, Step, "A plan holds no variables. Quote a word that starts with a capital letter.", []).
written(Term, _, _, 'Spelled'(Value, Text)) :-
    ( integer(Term) ; float(Term) ; memberchk(Term, [true, false, null]) ),
    !,
    format(string(Text), '~w', [Term]),
    ( is_huge(Term) -> Value = huge ; Value = Term ).
written(Term, _, _, Text) :-
    ( atom(Term) ; string(Term) ),
    !,
    atom_string(Term, Text).
written(Term, Depth, Step, Written) :-
    max_depth(Most),
    ( Depth < Most -> Deeper is Depth + 1 ; fault(limit_exceeded, Step, "Values are nested more than ~d levels deep.", [Most]) ),
    nested(Term, Deeper, Step, Written).

nested(Terms, Depth, Step, Items) :-
    is_list(Terms),
    !,
    maplist(inner(Depth, Step), Terms, Items).
nested(Dict, Depth, Step, 'Dict'(TagText, Object)) :-
    is_dict(Dict),
    !,
    dict_pairs(Dict, Tag, Pairs),
    ( var(Tag) -> TagText = "_" ; atom_string(Tag, TagText) ),
    maplist(dict_member(Depth, Step), Pairs, Members),
    members_object(Members, Object).
nested(Term, Depth, Step, Written) :-
    compound(Term),
    compound_name_arguments(Term, Name, Arguments),
    (   Arguments = [Left, Right], memberchk(Name, [-, :, =])
    ->  maplist(inner(Depth, Step), Arguments, [First, Second]),
        atom_string(Name, Sign),
        ( maplist(is_bare, Arguments) -> atomics_to_string([Left, Name, Right], Word) ; Word = "" ),
        Written = 'Pair'(Sign, First, Second, Word)
    ;   is_word(Name),
        maplist(inner(Depth, Step), Arguments, Parts),
        compound_name_arguments(Written, Name, Parts)
    ),
    !.
nested(Term, _, Step, _) :-
    fault(syntax_error, Step, "~W is not part of any plan. If it is text, quote it.", [Term, [quoted(true), max_depth(6)]]).

inner(Depth, Step, Term, Written) :-
    written(Term, Depth, Step, Written).

dict_member(Depth, Step, Key-Term, Text:Written) :-
    atom_string(Key, Text),
    written(Term, Depth, Step, Written).

% The names that language.pl keeps for itself start with a capital letter.
is_word(Name) :-
    atom(Name),
    atom_codes(Name, [First|Codes]),
    between(0'a, 0'z, First),
    forall(member(Code, Codes), code_type(Code, csym)).

is_bare(Term) :-
    ( number(Term) -> true ; is_word(Term) ).

is_huge(Number) :- integer(Number), abs(Number) >= 2 ** 53.
is_huge(Number) :- float(Number), float_class(Number, Class), memberchk(Class, [nan, infinite]).

malformed(Step, Message) :-
    fault(invalid_structure, Step, Message, []).

fault(Kind, Step, Format, Arguments) :-
    format(string(Message), Format, Arguments),
    atom_string(Id, Step),
    throw(plan_fault(Kind, Id, Message)).

checked(Entries, Dependencies, Obliged, Result) :-
    columns(Entries, Ids, Binds, Ops, Arguments),
    plan_reading(written("term", Ids, Binds, Ops, Arguments, Dependencies, Obliged), Reading),
    (   Reading = faults(Faults)
    ->  maplist(error(Ids), Faults, Errors), Result = faults(Errors)
    ;   Reading = plan(Normal, Shape, Flows), in_order(Entries, Normal, Shape, Flows, Steps), Result = steps(Steps)
    ).

columns([], [], [], [], []).
columns([entry(Id, Bind, Op, Written)|Entries], [Id|Ids], [Bind|Binds], [Op|Ops], [Written|Arguments]) :-
    columns(Entries, Ids, Binds, Ops, Arguments).

error(Ids, worded(KindText, Fault, Hint, Index, _), error(Kind, Step, Message)) :-
    atom_string(Kind, KindText),
    ( Index == null -> Step = none ; nth0(Index, Ids, Id), atom_string(Step, Id) ),
    ( Hint == "" -> Message = Fault ; atomics_to_string([Fault, " ", Hint], Message) ).

in_order(Entries, Normal, Shape, Flows, Steps) :-
    (   Shape == null
    ->  findall(Index, nth0(Index, Entries, _), Order),
        findall(Needs, ( member(Index, Order), findall(Before, succ(Before, Index), Needs) ), Requires)
    ;   Shape = graph(Requires, Order, _)
    ),
    findall(Index-Place, nth0(Place, Order, Index), Placed),
    findall(Index-(Sources-Inputs), member(flow(Index, Sources, Inputs), Flows), Flowing),
    maplist(dict_pairs, [Places, Flow], [places, flows], [Placed, Flowing]),
    maplist(indexed, [Entries, Normal, Requires], Tables),
    maplist(step(Tables, Places, Flow), Order, Steps).

step(Tables, Places, Flow, Index, Step) :-
    maplist(slot(Index), Tables, [entry(Id, _, Op, _), Args, Needs]),
    ( get_dict(Index, Flow, Used-Inputs) -> true ; Used = [], Inputs = [] ),
    maplist(maplist(place(Places)), [Needs, Used], [Requires, Sources]),
    Step = step{id: Id, op: Op, args: Args, requires: Requires, sources: Sources, inputs: Inputs}.

place(Places, Index, Place) :-
    get_dict(Index, Places, Place).
