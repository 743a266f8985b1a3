:- module(planlog_policy_solver, [with_solver/4, in_view/3, conclusions/4, helper_proof/4]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The interpreter for a policy's rules

No part of a policy is ever called: solve//3 knows a fixed set of goals. It leaves a trace of those that held.
Whatever goes wrong is thrown as fault(Span, What), so a rule that breaks is never taken for one that does not apply.
*/

:- use_module(library(apply), [exclude/3, foldl/4, maplist/2, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(terms), [term_size/2]).
:- use_module(facts).
:- use_module(language, [whole_number/2]).
:- use_module(paths).
:- use_module(reach, [bit_member/2, row_bits/2]).

:- thread_local helper/3.
:- meta_predicate with_solver(+, +, -, 0).

%!  with_solver(+Program, +Plan, -Solver, :Goal) is semidet.
%
%   Solver is solver(Plan, Memo, Failed, Limits). Failed holds, by key, the steps that have failed a filter.

with_solver(program(Rules, _, Keys), Plan, solver(Plan, Memo, Failed, limits(Deadline, Depth)), Goal) :-
    none_failed(Keys, Failed),
    limits(Rules, Plan, Inferences, Depth, Bytes),
    current_prolog_flag(stack_limit, Usual),
    setup_call_cleanup(
        trie_new(Memo),
        once(( forall(member(rule(Span, Head, Body), Rules), assertz(helper(Head, Span, Body))),
               statistics(stack, Taken),
               Limit is Taken + Bytes,
               set_prolog_flag(stack_limit, Limit),
               statistics(inferences, Now),
               Deadline is Now + Inferences,
               Goal
             )),
        ( set_prolog_flag(stack_limit, Usual), retractall(helper(_, _, _)), trie_destroy(Memo) )).

none_failed(Keys, Failed) :-
    length(Zeros, Keys),
    maplist(=(0), Zeros),
    compound_name_arguments(Failed, failed, Zeros).

%!  in_view(+Solver, +View, -Viewed) is det.
%
%   What was found in one view of the plan is not taken for true in another.

in_view(solver(Plan, Memo, Failed, Limits), View, solver(Viewed, Memo, Fresh, Limits)) :-
    viewed(Plan, View, Viewed),
    compound_name_arity(Failed, _, Keys),
    none_failed(Keys, Fresh).

% Sizes are in words of memory, so that long paths and long lists count for what they cost.
limits(Rules, Plan, Inferences, Depth, Bytes) :-
    term_size(Rules, PolicySize),
    plan_size(Plan, PlanSize),
    step_count(Plan, Count),
    Inferences is 20_000_000 + PlanSize * (100 + min(PolicySize, 10_000) // 10),
    Depth is 1000 + 4 * Count + PolicySize // 2,
    Bytes is (128 << 20) + 256 * (PlanSize + PolicySize).

%!  conclusions(+Program, +Solver, +Scope, -Conclusions:list) is det.
%
%   Each is denied(Step, Reason, Span, Trace) or issued(Step, Span, Trace). Scope is `all`, or since(Changed, Asked) for
%   a plan that nothing denied before the facts of the steps in Changed did change. Then only those in Asked are issued.

conclusions(program(_, Queries, _), Solver, Scope, Conclusions) :-
    in_view(Solver, issue, Issuer),
    foldl(query_conclusions(Solver, Issuer, Scope), Queries, Found, []),
    exclude(partly_issued(Queries, Solver), Found, Conclusions).

% A rule that speaks of one command of a `validate` step must not release the others with it.
partly_issued(Queries, Solver, issued(Step, _, _)) :-
    one_effect(Step, View),
    in_view(Solver, View, Narrowed),
    \+ ( member(issuance(Span, Step, Body), Queries),
         limited(Narrowed, Span, solve(Body, Narrowed, at(Span, 0), _, []))
       ).

query_conclusions(Denier, Issuer, Scope, Query, Conclusions, Rest) :-
    arg(1, Query, Span),
    ( Query = issuance(_, _, _) -> Solver = Issuer ; Solver = Denier ),
    limited(Solver, Span, findall(Conclusion, conclusion(Query, Solver, Scope, Conclusion), Conclusions, Rest)).

conclusion(denial(Span, Step, Reason, Key-Variables, Body, Local), Solver, Scope, denied(Step, Reason, Span, Trace)) :-
    may_deny(Scope, Local, Solver, at(Span, 0)),
    solve(Body, Solver, at(Span, 0), Trace, []),
    ( maplist(string, Variables) -> remember(Solver, decided(Key, Variables), true) ; true ).
% The step is given before the body runs, so a negation in a helper speaks of this step and not of any.
conclusion(issuance(Span, Step, Body), Solver, Scope, issued(Step, Span, Trace)) :-
    Solver = solver(Plan, _, _, _),
    ( Scope = since(_, Asked) -> member(Step, Asked) ; fact(step(Step, _), Plan), step_owner(Step, Step) ),
    \+ recalled(Solver, issued(Step), _),
    once(solve(Body, Solver, at(Span, 0), Trace, [])),
    remember(Solver, issued(Step), true).

may_deny(all, _, _, _).
may_deny(since([_|_], _), none, _, _).
may_deny(since(Changed, _), of(Step, Body), Solver, At) :-
    once(( member(Step, Changed), solve(Body, Solver, At, _, []) )).

%!  helper_proof(+Solver, +Goal, -Span, -Trace:list) is semidet.
%
%   The clause at Span proves a helper's Goal.

helper_proof(Solver, Goal, Span, Trace) :-
    helper(Goal, Span, Body),
    limited(Solver, Span, solve(Body, Solver, at(Span, 0), Trace, [])),
    !.

limited(solver(_, _, _, limits(Deadline, _)), Span, Goal) :-
    statistics(inferences, Now),
    Left is max(1, Deadline - Now),
    catch(call_with_inference_limit(once(Goal), Left, Result), error(Error, _), broken(Error, Span)),
    ( Result == inference_limit_exceeded -> throw(fault(Span, too_much_work)) ; true ).

broken(resource_error(_), Span) :-
    throw(fault(Span, too_much_memory)).
broken(Error, Span) :-
    throw(fault(Span, failed(Error))).

solve([], _, _) --> [].
solve([Goal|Goals], Solver, At) -->
    goal(Goal, Solver, At),
    solve(Goals, Solver, At).

goal(fact(Fact), solver(Plan, _, _, _), _) -->
    { fact(Fact, Plan) },
    [fact(Fact)].
goal(test(Test), Solver, at(Span, _)) -->
    (   { \+ ( arg(_, Test, Value), \+ string(Value) ) }
    ->  { test(Test, Solver, Span) -> true },
        [test(Test)]
    ;   { throw(fault(Span, needs_text(Test))) }
    ).
goal(fitting(Matcher, Text, Test), _, at(Span, _)) -->
    { string(Text) -> matches(Matcher, Text) ; throw(fault(Span, needs_text(Test))) },
    [test(Test)].
goal(logic(Goal), _, At) -->
    { logic(Goal, At) },
    [logic(Goal)].
goal(helper(Goal), Solver, At) -->
    (   { compound_name_arguments(Goal, _, Arguments), ( Arguments == [] ; Arguments = [Only], string(Only) ) }
    ->  { remembered(Solver, helper(Goal), call_helper(Goal, Solver, At)) }
    ;   { call_helper(Goal, Solver, At) }
    ),
    [helper(Goal)].
goal(not(Written, Body), Solver, At) -->
    { \+ solve(Body, Solver, At, _, []) },
    [not(Written)].
goal(or(Either, Or), Solver, At) -->
    ( solve(Either, Solver, At) ; solve(Or, Solver, At) ).
goal(closed(Key, not(Written, Body)), Solver, At) -->
    { \+ remembered(Solver, closed(Key), solve(Body, Solver, At, _, [])) },
    [not(Written)].
goal(count(Item, Written, Body, Number), Solver, At) -->
    { counted(Item, Body, Solver, At, Found), Number = Found },
    [count(Item, Written, Number)].
goal(closed(Key, count(Item, Written, Body, Number)), Solver, At) -->
    {   recalled(Solver, closed(Key), Found)
    ->  true
    ;   counted(Item, Body, Solver, At, Found),
        remember(Solver, closed(Key), Found)
    },
    { Number = Found },
    [count(Item, Written, Number)].
goal(undecided(Key, Variables), Solver, _) -->
    { \+ ( maplist(string, Variables), recalled(Solver, decided(Key, Variables), _) ) }.
goal(first(Variables, Body), Solver, At) -->
    (   { maplist(string, Variables) }
    ->  ( solve(Body, Solver, At) -> [] )
    ;   solve(Body, Solver, At)
    ).
goal(among(Step, Links, Key, Filter), Solver, At) -->
    { Solver = solver(Plan, _, Failed, _),
      step_count(Plan, Count),
      arg(Key, Failed, Hopeless),
      Untried is ((2 << Count) - 2) xor Hopeless,
      foldl(narrow(Plan), Links, Untried, Candidates),
      bit_member(Number, Candidates),
      step_id(Plan, Number, Step),
      maplist(arg(4), Links, Checks)
    },
    solve(Checks, Solver, At),
    (   solve(Filter, Solver, At)
    *-> []
    ;   { arg(Key, Failed, Before), After is Before \/ (1 << Number), nb_setarg(Key, Failed, After), fail }
    ).

narrow(Plan, link(Sign, Table, Known, _), Before, After) :-
    (   step_number(Known, Number)
    ->  reach_row(Table, Plan, Number, Row),
        row_bits(Row, Bits),
        ( Sign == within -> After is Before /\ Bits ; After is Before xor (Before /\ Bits) )
    ;   After = Before
    ).

call_helper(Goal, Solver, at(Caller, Depth)) :-
    Solver = solver(_, _, _, limits(_, Deepest)),
    ( Depth < Deepest -> Deeper is Depth + 1 ; throw(fault(Caller, endless)) ),
    helper(Goal, Span, Body),
    solve(Body, Solver, at(Span, Deeper), _, []).

test(under(Path, Dir), _, _) :- under(Path, Dir).
test(overlaps(Path, Other), _, _) :- ( under(Path, Other) ; under(Other, Path) ).
test(prefix(Prefix, Text), _, _) :- sub_string(Text, 0, _, _, Prefix).
test(glob(Pattern, Path), Solver, _) :- glob(path, Pattern, Path, Solver).
test(wildcard(Pattern, Text), Solver, _) :- glob(text, Pattern, Text, Solver).
test(ignored(Path), _, _) :- ignored(Path).
test(Left < Right, _, Span) :- order(Left, Right, Span, <).
test(Left > Right, _, Span) :- order(Left, Right, Span, >).
test(Left =< Right, _, Span) :- \+ order(Left, Right, Span, >).
test(Left >= Right, _, Span) :- \+ order(Left, Right, Span, <).

order(Left, Right, Span, Order) :-
    (   whole_number(Left, This), whole_number(Right, That)
    ->  compare(Order, This, That)
    ;   throw(fault(Span, needs_numbers(Left, Right)))
    ).

counted(Item, Body, Solver, At, Number) :-
    findall(Item, solve(Body, Solver, At, _, []), Items),
    sort(Items, Distinct),
    length(Distinct, Count),
    number_string(Count, Number).

glob(Kind, Pattern, Text, Solver) :-
    (   recalled(Solver, glob(Kind, Pattern), Matcher)
    ->  true
    ;   glob_matcher(Kind, Pattern, Matcher),
        remember(Solver, glob(Kind, Pattern), Matcher)
    ),
    matches(Matcher, Text).

logic(true, _).
logic(Left = Right, _) :-
    Left = Right.
logic(Left \= Right, at(Span, _)) :-
    ( nonvar(Left), nonvar(Right) -> Left \= Right ; throw(fault(Span, needs_text(Left \= Right))) ).
logic(member(Item, List), at(Span, _)) :-
    ( is_list(List) -> member(Item, List) ; throw(fault(Span, needs_list)) ).

remembered(Solver, Key, Goal) :-
    (   recalled(Solver, Key, Holds)
    ->  true
    ;   ( \+ Goal -> Holds = false ; Holds = true ),
        remember(Solver, Key, Holds)
    ),
    Holds == true.

recalled(solver(Plan, Memo, _, _), Key, Value) :-
    plan_view(Plan, View),
    trie_lookup(Memo, View-Key, Value).

remember(solver(Plan, Memo, _, _), Key, Value) :-
    plan_view(Plan, View),
    trie_update(Memo, View-Key, Value).
