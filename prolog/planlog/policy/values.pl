:- module(planlog_policy_values, [clauses_rules/4]).
:- encoding(utf8).

/** <module> What each text in a policy stands for

`'./src/'` is the path `src` and `delet` is a misspelt op, also where they reach a fact through `member/2`, `=` or a
helper. So every variable and argument place gets a use, places that meet share theirs, and each text is then read
for its use. A use is use(Path, Verbatim, Op, Effect); each part is `true` or unbound.

    Rule = rule(Span, Head, Body)
    Body = a list of fact(Goal), test(Goal), logic(Goal), helper(Goal), not(Body), or(Body, Body) and
           count(Item, Body, Number)
*/

:- use_module(library(apply), [convlist/3, maplist/2, partition/4]).
:- use_module(library(lists), [same_length/2]).
:- use_module('../ops', [op_arity/2, op_effect_class/2, op_route/2]).
:- use_module('../language/phrases', [near/3]).
:- use_module(language).
:- use_module(paths, [canonical/2, leaves_workspace/1]).
:- use_module(reader, [body_goal/2]).

%!  clauses_rules(+Clauses:list, -Rules:list, -Texts:list, -Faults:list) is det.
%
%   Texts holds text(Kind, Value, Span) for each text of the policy. Kind is `path`, `target` or `other`.

clauses_rules(Clauses, Rules, Texts, Faults) :-
    phrase(rules(Clauses, Rules), Notes),
    partition(is_place, Notes, Places, Readings),
    keysort(Places, Sorted),
    share_uses(Sorted),
    ( memberchk(names_tools, Readings) -> Tools = true ; Tools = false ),
    maplist(settle, Readings),
    convlist(text_kind, Readings, Texts),
    convlist(text_fault(Tools), Readings, Faults).

is_place(_-_).

share_uses([]).
share_uses([Place-Use|Places]) :-
    ( Places = [Next-Other|_], Next == Place -> Use = Other ; true ),
    share_uses(Places).

rules([], []) --> [].
rules([clause(goal(Name, Nodes, _), Parts, Span)|Clauses], [rule(Span, Head, Body)|Rules]) -->
    structure(Name, Nodes, Head),
    body(Parts, Body),
    ( { body_goal(Parts, goal(step, [_, text("tool", _)], _)) } -> [names_tools] ; [] ),
    rules(Clauses, Rules).

body([], []) --> [].
body([Part|Parts], [Goal|Goals]) -->
    part(Part, Goal),
    body(Parts, Goals).

part(not(Parts), not(Body)) -->
    body(Parts, Body).
part(or(Left, Right), or(Either, Or)) -->
    body(Left, Either),
    body(Right, Or).
part(count(ItemNode, Parts, NumberNode), count(Item, Body, Number)) -->
    values([ItemNode, NumberNode], [_, _], [Item, Number]),
    body(Parts, Body).
part(goal(Name, Nodes, _), Part) -->
    (   { goal_class(goal(Name, Nodes, _), Class) }
    ->  { once(uses(Name, Nodes, Uses)) },
        values(Nodes, Uses, Values),
        { Goal =.. [Name|Values] },
        (   { Goal = glob(Pattern, Text), Uses = [_, Use] }
        ->  [glob(Use, Pattern, Text, Part)]
        ;   { Part =.. [Class, Goal] }
        )
    ;   structure(Name, Nodes, Goal),
        { Part = helper(Goal) }
    ).

uses(step, _, [_, use(_, _, true, _)]).
uses(effect, [_, Effect, _], [_, use(_, _, _, true), Target]) :-
    (   Effect = text(Name, _)
    ->  ( memberchk(Name, ["edit", "create", "delete", "index"]) -> path(Target) ; Target = use(_, true, _, _) )
    ;   true
    ).
uses(Name, _, [_, Path]) :-
    memberchk(Name, [reads, writes, changes]),
    path(Path).
uses(ignored, _, [Path]) :-
    path(Path).
uses(Name, _, [_, use(_, true, _, _)]) :-
    memberchk(Name, [passed_on, host, words]).
uses(plan_native, _, [use(_, _, true, _)]).
uses(op_route, _, [use(_, _, true, _), _]).
uses(option, [_, text(Name, _), _], [_, _, Value]) :-
    ( Name == "cwd" -> path(Value) ; Value = use(_, true, _, _) ).
uses(Name, _, [Path, Other]) :-
    memberchk(Name, [under, overlaps]),
    path(Path),
    path(Other).
uses(Name, _, [Use, Use]) :-
    memberchk(Name, [=, \=, member]).
uses(_, Nodes, Uses) :-
    same_length(Nodes, Uses).

path(use(true, _, _, _)).

structure(Name, Nodes, Term) -->
    { length(Nodes, Arity), length(Uses, Arity) },
    [Name/Arity-Uses],
    values(Nodes, Uses, Values),
    { ( string(Name) -> atom_string(Functor, Name) ; Functor = Name ), compound_name_arguments(Term, Functor, Values) }.

values([], [], []) --> [].
values([Node|Nodes], [Use|Uses], [Value|Values]) -->
    value(Node, Use, Value),
    values(Nodes, Uses, Values).

value(var(Variable, _), Use, Variable) -->
    [Variable-Use].
value(text(Text, Span), Use, Value) -->
    [text(Text, Span, Use, Value)].
value(compound(Name, Nodes, _), _, Term) -->
    structure(Name, Nodes, Term).
value(list(Nodes, Tail, _), Use, List) -->
    items(Nodes, Tail, Use, List).

items([], Tail, Use, Rest) -->
    ( { Tail == none } -> { Rest = [] } ; value(Tail, Use, Rest) ).
items([Node|Nodes], Tail, Use, [Value|Values]) -->
    value(Node, Use, Value),
    items(Nodes, Tail, Use, Values).

settle(names_tools).
settle(glob(use(Path, Verbatim, _, _), Pattern, Text, test(Goal))) :-
    ( Verbatim == true, Path \== true -> Goal = wildcard(Pattern, Text) ; Goal = glob(Pattern, Text) ).
settle(text(Text, _, use(Path, _, _, _), Value)) :-
    ( Path == true -> canonical(Text, Value) ; Value = Text ).

text_kind(text(_, Span, use(Path, Verbatim, _, _), Value), text(Kind, Value, Span)) :-
    ( Path == true -> Kind = path ; Verbatim == true -> Kind = target ; Kind = other ).

text_fault(Tools, text(Text, Span, Use, Value), fault(Span, What)) :-
    once(misuse(Use, Tools, Text, Value, What)).

misuse(use(Path, Verbatim, _, _), _, Text, Value, What) :-
    Path == true,
    (   Verbatim == true
    ->  Text \== Value, What = path_or_target
    ;   leaves_workspace(Value), What = outside_workspace
    ).
misuse(use(Path, Verbatim, Op, Effect), Tools, Text, _, What) :-
    Path \== true,
    Verbatim \== true,
    atom_string(Name, Text),
    (   Op == true
    ->  \+ op_arity(Name, _),
        What = unknown_op(Meant),
        ( meant_op(Name, 2, Meant) -> true ; Meant = none )
    ;   Effect == true,
        effect_fault(Name, Tools, What)
    ).

% Any other name may be a host's tool, so a near miss is let through once the policy speaks of tools.
effect_fault(Name, _, no_effect(Name)) :-
    op_arity(Name, _),
    \+ has_effect(Name).
effect_fault(Name, false, unknown_effect(Meant)) :-
    \+ op_arity(Name, _),
    meant_op(Name, 1, Meant),
    has_effect(Meant).

has_effect(Name) :-
    op_effect_class(Name/Arity, external_effect),
    \+ op_route(Name/Arity, host_tool).

meant_op(Name, _, sync_remote) :-
    memberchk(Name, [fetch, pull, push, sync]).
meant_op(Name, Most, Op) :-
    between(0, Most, Slips),
    op_arity(Op, _),
    near(Name, Op, Slips).
