:- module(planlog_specs, [spec_faults/5]).
:- encoding(utf8).

/** <module> What a spec demands of a plan that validates against it

Steps are as a policy sees them, and are named by their index. The steps that one requires stand before it.
*/

:- use_module(library(lists), [append/3, member/2, nth0/3]).
:- use_module(library(ordsets), [ord_subtract/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../language/names', [resolve_names/2]).
:- use_module('../ops', [op_effect_class/2, op_named/2]).
:- use_module(forms, [stands_for/2]).
:- use_module('../language/phrases', [quoted/3, shown/2, suggestion/4]).

%!  spec_faults(+Demands, +Validating:integer, +Steps:list, +Obligations:list(pair), -Faults:list) is det.
%
%   An obligation is StepId-RequirementId. Each fault is fault(Class, Kind, Step, Message, Hint).

spec_faults(demands(Known, Established, Forbidden), Validating, Steps, Obligations, Faults) :-
    findall(Id, ( member(Facts, Steps), Id = Facts.id ), Ids),
    findall(forbidden(Step, Effect), forbidden(Steps, Forbidden, Step, Effect), Denied),
    owed(Obligations, Owed, References),
    resolve_names(Ids, References),
    dropped(Established, Validating, Steps, Owed, Dropped),
    ( Dropped == [] -> foreign(Known, Steps, Owed, Invalid) ; Invalid = Dropped ),
    findall(Fault, ( ( member(Found, Invalid) ; member(Found, Denied) ), worded(Found, Ids, Fault) ), Faults).

% An op's own name covers all of its steps, which matters for tool/3: its effects have other names.
forbidden(Steps, Forbidden, Step, Effect) :-
    Forbidden \== [],
    nth0(Step, Steps, Facts),
    once(( ( Name = Facts.op ; member(Name-_, Facts.effects) ), member(Effect, Forbidden), stands_for(Effect, Name) )).

owed([], [], []).
owed([Id-Requirement|Obligations], [Requirement-Step|Owed], [Id-Step|References]) :-
    owed(Obligations, Owed, References).

dropped([], _, _, _, []) :-
    !.
dropped(Established, Validating, Steps, Owed, Dropped) :-
    Table =.. [steps|Steps],
    at(Validating, Table, Facts),
    compound_name_arity(Table, _, Count),
    functor(Marks, before, Count),
    marked(Facts.requires, Table, Marks),
    findall(Id, ( member(Id-Step, Owed), is_effect_step(Step, Table), at(Step, Marks, Mark), Mark == before ), Met),
    sort(Established, Wanted),
    sort(Met, Kept),
    ord_subtract(Wanted, Kept, Missing),
    findall(dropped(Validating, Id, Why), limit(100, ( member(Id, Missing), why(Id, Owed, Table, Why) )), Dropped).

marked([], _, _).
marked([Step|Steps], Table, Marks) :-
    at(Step, Marks, Mark),
    (   Mark == before
    ->  Next = Steps
    ;   Mark = before,
        at(Step, Table, Facts),
        append(Facts.requires, Steps, Next)
    ),
    marked(Next, Table, Marks).

is_effect_step(Step, Table) :-
    at(Step, Table, Facts),
    op_named(Facts.op, Op),
    op_effect_class(Op, external_effect).

why(Id, Owed, Table, Why) :-
    (   member(Id-Step, Owed), is_effect_step(Step, Table)
    ->  Why = unordered(Step)
    ;   member(Id-Step, Owed), integer(Step)
    ->  Why = no_effect(Step)
    ;   Why = absent
    ).

at(Index, Table, Value) :-
    integer(Index),
    Slot is Index + 1,
    arg(Slot, Table, Value).

% Where several steps validate, an obligation may speak of another one's spec.
foreign(Known, Steps, Owed, [foreign(Step, Id, Known)]) :-
    findall(x, ( member(Facts, Steps), Facts.op == "validate" ), [_]),
    findall(Named, member(Named-_, Owed), Ids),
    sort(Ids, Used),
    sort(Known, Defined),
    ord_subtract(Used, Defined, [Id|_]),
    !,
    memberchk(Id-Step, Owed).
foreign(_, _, _, []).

worded(forbidden(Step, Effect), _, fault(denied, forbidden_effect, Step, Message, Hint)) :-
    shown(Effect, Shown),
    format(string(Message), "The plan validates against a spec that forbids ~w.", [Shown]),
    Hint = "Leave this step out. No release overrides a spec's invariant.".
worded(foreign(Step, Id, Known), _, fault(invalid, foreign_spec_reference, Step, Message, Hint)) :-
    shown(Id, Shown),
    format(string(Message), "This step's obligation names ~w, which is no requirement of the spec.", [Shown]),
    ( Known == [] -> Hint = "Leave the obligation out." ; suggestion(Id, Known, "Its requirements are", Hint) ).
worded(dropped(Validating, Id, Why), Ids, fault(invalid, dropped_obligation, Validating, Message, Hint)) :-
    shown(Id, Shown),
    cause(Why, Id, Validating, Ids, Cause, Hint),
    format(string(Message), "The spec wants ~w established by the plan, but ~w.", [Shown, Cause]).

cause(absent, Id, _, _, "no step has an obligation for it", Hint) :-
    quoted(term, Id, Quoted),
    format(string(Hint), "In the graph form or JSON, name the step that makes it true: obligation(step:S, satisfies:~w).",
           [Quoted]).
cause(no_effect(Step), _, _, Ids, Cause, "Give the obligation to the effect step that makes it true.") :-
    step_name(Step, Ids, Name),
    format(string(Cause), "its obligation is on step ~w, which is not an effect step", [Name]).
cause(unordered(Step), _, Validating, Ids, Cause, Hint) :-
    step_name(Step, Ids, Name),
    step_name(Validating, Ids, Own),
    format(string(Cause), "this step does not depend on step ~w, which has the obligation", [Name]),
    format(string(Hint), "Add depends_on(~w, [~w]).", [Own, Name]).

step_name(Step, Ids, Name) :-
    nth0(Step, Ids, Id),
    quoted(term, Id, Name).
