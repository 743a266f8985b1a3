:- module(planlog_policy_language, [built_in/3, yields_to_helper/1, goal_class/2, entry/3, whole_number/2]).
:- encoding(utf8).

/** <module> The closed list of what a policy may ask and conclude */

:- use_module(library(lists), [member/2, same_length/2]).

%!  built_in(?Name:atom, ?Class:atom, ?Parameters:list(atom)) is nondet.
%
%   A `fact` gives its arguments values, a `test` needs them to have values, and `logic` compares.

built_in(step,        fact,  ['Step', 'Op']).
built_in(effect,      fact,  ['Step', 'Effect', 'Target']).
built_in(reads,       fact,  ['Step', 'Path']).
built_in(writes,      fact,  ['Step', 'Path']).
built_in(after,       fact,  ['Step', 'Earlier']).
built_in(flows,       fact,  ['From', 'To']).
built_in(under,       test,  ['Path', 'Dir']).
built_in(overlaps,    test,  ['Path', 'Path']).
built_in(glob,        test,  ['Pattern', 'Path']).
built_in(prefix,      test,  ['Prefix', 'Text']).
built_in(changes,     fact,  ['Step', 'Path']).
built_in(passed_on,   fact,  ['Step', 'Command']).
built_in(words,       fact,  ['Step', 'Words']).
built_in(option,      fact,  ['Step', 'Name']).
built_in(option,      fact,  ['Step', 'Name', 'Value']).
built_in(host,        fact,  ['Step', 'Host']).
built_in(plan_native, fact,  ['Op']).
built_in(op_route,    fact,  ['Op', 'Route']).
built_in(ignored,     test,  ['Path']).
built_in(count,       count, ['Item', 'Goal', 'Number']).
built_in(<,           test,  ['A', 'B']).
built_in(=<,          test,  ['A', 'B']).
built_in(>,           test,  ['A', 'B']).
built_in(>=,          test,  ['A', 'B']).
built_in(member,      logic, ['Item', 'List']).
built_in(=,           logic, ['A', 'B']).
built_in(\=,          logic, ['A', 'B']).
built_in(true,        logic, []).
built_in(false,       logic, []).
built_in(fail,        logic, []).

%!  yields_to_helper(?Name:atom) is nondet.
%
%   A policy may have a helper of this name, and then means that.

yields_to_helper(Name) :-
    member(Name, [changes, passed_on, words, option, host, plan_native, op_route, ignored, count]).

%!  goal_class(+Goal, ?Class:atom) is semidet.
%
%   Goal, as the reader gives it, is built in.

goal_class(goal(Name, Nodes, _), Class) :-
    built_in(Name, Class, Parameters),
    same_length(Nodes, Parameters),
    !.

%!  entry(?Name:atom, ?Class:atom, ?Parameters:list(atom)) is nondet.
%
%   The heads that planlog asks for. Every other head is a helper.

entry(deny,    rule,    ['Step', 'Reason']).
entry(issue,   rule,    ['Step']).
entry(accepts, example, ['Plan']).
entry(rejects, example, ['Plan']).
entry(rejects, example, ['Plan', 'Reason']).
entry(issues,  example, ['Plan']).
entry(holds,   example, ['Plan']).

%!  whole_number(+Text:string, -Number:integer) is semidet.

whole_number(Text, Number) :-
    string_codes(Text, [First|Others]),
    forall(member(Code, [First|Others]), between(0'0, 0'9, Code)),
    number_codes(Number, [First|Others]).
